#include "scheduler/machine.hpp"

#include <gmock/gmock.h>

#include "scheduler/simulated.hpp"
#include "simulator/random_machine.hpp"

namespace clutil::detail {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Machine, NamesWhatIsWrongWithAFile) {
  const auto with = [](const std::string& fields) {
    return [=] {
      ReadMachine(R"({"items": 9, "devices": [{"name": "a", "type": "gpu")" + fields + "}]}");
    };
  };
  EXPECT_THAT(with(""), ThrowsMessage<BadMachine>(HasSubstr("items_per_s")));
  EXPECT_THAT(with(R"(, "items_per_s": 0)"),
              ThrowsMessage<BadMachine>(HasSubstr("it must be from")));
  EXPECT_THAT(with(R"(, "items_per_s": 1, "cost": [])"),
              ThrowsMessage<BadMachine>(HasSubstr("cost")));
  EXPECT_THAT(with(R"(, "items_per_s": 1, "fault": "melt")"),
              ThrowsMessage<BadMachine>(HasSubstr("fault")));
  EXPECT_THAT(with(","), ThrowsMessage<BadMachine>(HasSubstr("parse error")));
  EXPECT_THAT(with(std::string(16 << 20, ' ')), ThrowsMessage<BadMachine>(HasSubstr("is over")));
}

TEST(Machine, AveragesCostOverTheParts) {
  const SimulatedDevice device{.cost = {1, 3}};
  EXPECT_DOUBLE_EQ(device.MeanCost(0.6, 0.7), 3);
  EXPECT_DOUBLE_EQ(device.MeanCost(0.2, 0.6), 1.5);
}

TEST(Optimum, IsTheOneThatTheMachineFilesState) {
  for (const char* name : {"balance/affinity", "balance/eight", "balance/hotspot",
                           "balance/thin-link", "balance/throttled", "faulty/refuses"}) {
    const std::string text = ReadTestFile(std::string("machines/") + name + ".json");
    const double stated = std::stod(text.substr(text.find(':', text.find("optimum_s")) + 1));
    EXPECT_NEAR(Optimum(ReadMachine(text)).count(), stated, 1e-4) << name;
  }
}

TEST(Optimum, IsBoundByALinkSlowerThanTheKernel) {
  Machine machine{1000, {Gpu(1000)}};
  machine.devices[0].link_bytes_per_second = 500 * machine.bytes_per_item;
  EXPECT_NEAR(Optimum(machine).count(), 2, 1e-4);
}

TEST(RandomMachine, DependsOnlyOnItsSeed) {
  EXPECT_EQ(Optimum(RandomMachine(7)), Optimum(RandomMachine(7)));
  EXPECT_NE(RandomMachine(7).items, RandomMachine(8).items);
}

}  // namespace
}  // namespace clutil::detail
