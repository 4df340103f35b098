#include <gmock/gmock.h>

#include <clutil/clutil.hpp>
#include <sstream>

namespace clutil::test {
namespace {

TEST(ReportTest, PrintsAsATable) {
  const Report report{
      .name = "blur",
      .policy = "pina",
      .seconds = Seconds(1.5),
      .devices = {{"big gpu", 3000000, 12, Seconds(0.25), 5 << 20, 2048, "", Bound::kTransfer,
                   "tiled", "copied"},
                  {"cpu", 1000000, 3, Seconds(5e-5), 0, 0, "it slowed the others", Bound::kCompute},
                  {"old", 0, 0, {}, 0, 0, "no doubles"}},
      .unfinished = {{0, 600}, {1000, 1400}},
      .failures = {{1, {0, 600}, CL_OUT_OF_RESOURCES, "it refused"}},
      .notes = {"something else"},
  };
  std::ostringstream text;
  text << report;
  EXPECT_EQ(text.str(),
            "blur: 4,000,000 items in 1.50 s (pina)\n"
            "  device          items  share chunks      busy         up       down  bound by\n"
            "  big gpu     3,000,000  75.0%     12  250.0 ms    5.0 MiB    2.0 KiB  transfer "
            "(tiled, copied)\n"
            "  cpu         1,000,000  25.0%      3     50 us        0 B        0 B  compute\n"
            "            left out: it slowed the others\n"
            "  old       left out: no doubles\n"
            "  stopped with 1,000 indices unfinished\n"
            "  failure: cpu on indices [0, 600): it refused\n"
            "  note: something else\n");
}

}  // namespace
}  // namespace clutil::test
