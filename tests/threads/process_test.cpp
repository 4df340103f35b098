// The library beside the rest of its process.

#include <cfenv>
#include <clutil/jobs.hpp>
#include <future>
#include <sstream>

#include "api/environment.hpp"
#include "program/binary_tag.hpp"
#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using ProcessTest = LoopTest;

TEST_F(ProcessTest, EachRuntimeHasBinariesOfItsOwn) {
  const Device& device = runtime.devices()[0];
  const auto ours = detail::BinaryTag::Of(device);
  EXPECT_EQ(detail::BinaryTag::Of(device), ours);
  const Runtime other({.adopt = {device}});
  const size_t theirs = detail::BinaryTag::Of(other.devices()[0])->number;
  EXPECT_NE(theirs, ours->number);
  EXPECT_EQ(detail::BinaryTag::Of(other.devices()[0])->number, theirs) << "it is free again";
}

TEST_F(ProcessTest, ThreadsMayRunOneKernelInRuntimesOfTheirOwn) {
  const auto work = [] {
    const Kernel add = Runtime().Compile(kernels::kPlain).GetKernel("add");
    Ints y(4096);
    for (int call = 0; call < 100; ++call) ParallelFor(Shared(y.size()), add, 1, y);
    return y;
  };
  std::future<Ints> other = std::async(std::launch::async, work);
  EXPECT_THAT(work(), Each(100));
  EXPECT_THAT(other.get(), Each(100));
}

TEST_F(ProcessTest, TheCallersFloatingPointTrapsAreOffInALoopAndOnAfterIt) {
  constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  const auto traps = [](Range range, int32_t* y) {
    for (uint64_t i = range.begin; i < range.end; ++i) y[i] = fegetexcept();
  };
  Ints y(4096, -1);
  if (feenableexcept(kTraps) < 0) GTEST_SKIP();
  std::ostringstream() << ParallelFor(y.size(), runtime.Combine("traps", {Variant("c++", traps)}),
                                      y);
  EXPECT_EQ(fedisableexcept(kTraps), kTraps);
  EXPECT_THAT(y, Each(0));
}

TEST_F(ProcessTest, ABufferOfAnotherContextIsRefused) {
  Buffer foreign(Device(runtime.devices()[0].id()), 4096);
  const PerDevice buffers([&](const Device&) { return foreign; });
  EXPECT_THAT([&] { ParallelFor(1024, Plain("add"), 1, buffers); }, Refuses("another context"));
}

TEST_F(ProcessTest, ARelativeCacheHomeIsIgnored) {
  const Variable own("CLUTIL_CACHE_DIR", "");
  const Variable home("HOME", "/home/user");
  const Variable absolute("XDG_CACHE_HOME", "/cache");
  EXPECT_EQ(detail::ReadSettings({}).cache_dir, "/cache/clutil");
  const Variable relative("XDG_CACHE_HOME", "cache");
  EXPECT_EQ(detail::ReadSettings({}).cache_dir, "/home/user/.cache/clutil");
}

TEST_F(ProcessTest, ATraceIsClosedWithItsLastRuntime) {
  const Folder folder;
  const auto descriptors = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto before = descriptors();
  for (const char* name : {"a.json", "b.json", "a.json"}) {
    const Runtime traced({.adopt = {runtime.devices()[0]}, .trace = folder.path() / name});
    ParallelFor(traced, Loop(1).Named("loop in " + std::string(name)), [](Chunk&) {});
  }
  EXPECT_EQ(descriptors(), before);
  EXPECT_GT(Contents(folder.path() / "a.json").size(), Contents(folder.path() / "b.json").size());
}

// The handler stands for a driver's static objects.
TEST(ProcessDeathTest, ExitWaitsForAJobBeforeStaticObjectsEnd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static std::atomic<bool> done = false;
    const auto slow = [](Chunk&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      done = true;
    };
    const Job job =
        Client(Runtime({.devices = "0"})).Submit(Loop(1), std::function<void(Chunk&)>(slow));
    std::atexit([] { std::_Exit(done ? 0 : 1); });
    std::exit(2);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST_F(ProcessTest, AnArrayStaysUsableAfterAVariantThrows) {
  Array<int32_t> y(runtime, Iota(1000));
  const Kernel check = runtime.Combine(
      "check", {Variant("c++", [](Range, int32_t*) { throw std::domain_error("bad"); })});
  EXPECT_THROW(ParallelFor(1000, check, y), std::domain_error);
  EXPECT_TRUE(std::ranges::equal(y.Read(), Iota(1000)));
}

TEST_F(ProcessTest, ACancelledLoopLeavesTheRestOfAWholeOutputAlone) {
  const Ints x(1 << 16, 2);
  Ints y(x.size(), 1);
  std::stop_source stop;
  const Report report =
      ParallelFor(Chopped(x.size(), 64).StopOn(stop.get_token()).OnProgress([&](Progress) {
        stop.request_stop();
      }),
                  Plain("copy"), x, Out(y).Whole());
  Ints expected = x;
  for (const Range rest : report.unfinished) std::fill_n(&expected[rest.begin], rest.size(), 1);
  EXPECT_EQ(y, expected);
}

}  // namespace
}  // namespace clutil::test
