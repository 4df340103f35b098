#include <gmock/gmock.h>

#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

TEST(Memory, CarriesOverToOtherSizes) {
  Machine machine = NamedMachine("affinity");
  const Simulation second = After(Cold(machine), machine);
  machine.items *= 3;
  EXPECT_GT(Efficiency(machine, After(second, machine)), 0.95);
}

TEST(Memory, FollowsDevicesByNameWhenTheirOrderChanges) {
  Machine machine = NamedMachine("lopsided");
  const Simulation second = After(Cold(machine), machine);
  std::ranges::reverse(machine.devices);
  EXPECT_TRUE(RangesOn(After(second, machine), 1).empty());
}

TEST(Memory, KeepsWhatItKnowsOfAnAbsentDevice) {
  const Simulation both = Cold({kMillion, {Cpu(2e5), Gpu(8e5)}});
  const Simulation one = After(both, {kMillion, {Gpu(8e5)}});
  ASSERT_EQ(one.learned->devices.size(), 2);
  EXPECT_EQ(one.learned->devices[1], both.learned->devices[0]);
}

TEST(Memory, RecoversFromOtherData) {
  Machine machine = NamedMachine("hotspot");
  const Simulation first = Cold(machine);
  for (SimulatedDevice& device : machine.devices) {
    std::rotate(device.cost.begin(), device.cost.begin() + 14, device.cost.end());
    device.items_per_second /= 3;
  }
  EXPECT_GT(Efficiency(machine, After(first, machine)), 0.95);
}

TEST(Memory, RecoversWhenTheDevicesSwapTheirAdvantages) {
  Machine machine = NamedMachine("affinity");
  const Simulation first = Cold(machine);
  std::swap(machine.devices[0].cost, machine.devices[1].cost);
  EXPECT_LT(After(first, machine).time, 1.25 * Cold(machine).time);
}

TEST(Memory, RecoversFromAnotherMachine) {
  const Simulation first = Cold({kMillion, {Cpu(1e5), Gpu(1e6)}});
  const Machine changed{kMillion, {Cpu(1e6), Gpu(1e5)}};
  EXPECT_GT(Efficiency(changed, After(first, changed)), 0.95);
}

TEST(Memory, RetriesADeviceThatWasLeftOutButSeldom) {
  Machine machine{kMillion / 16, {Cpu(2e4), Gpu(2e6)}};
  Simulation run = Cold(machine);
  for (int i = 0; i < 12; ++i) run = After(run, machine);  // past its first, early retry
  machine.devices[0].items_per_second = 2e6;
  int runs = 0;
  do {
    run = After(run, machine);
  } while (++runs < 200 && RangesOn(run, 0).empty());
  EXPECT_GT(runs, 20);
  EXPECT_LT(runs, 200);
  EXPECT_GT(RangesOn(After(run, machine), 0).size(), 3);
}

}  // namespace
}  // namespace clutil::detail
