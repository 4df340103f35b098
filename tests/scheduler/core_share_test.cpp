#include <gmock/gmock.h>

#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

using ::testing::HasSubstr;

/// The rates of an H100 fed from ordinary memory, beside 16 cores.
Machine FedByTheHost(double interference, bool divisible) {
  Machine machine{1000 * kMillion, {Cpu(320e6), Gpu(1e11)}};
  machine.devices[0].divisible = divisible;
  machine.devices[1].link_bytes_per_second = 1050e6 * machine.bytes_per_item;
  machine.devices[1].interference = interference;
  return machine;
}

double ItemsPerSecond(const Machine& machine, const Simulation& run) {
  return static_cast<double>(machine.items) / run.time.count();
}

TEST(CoreShare, GivesTheCpuFewerCoresIfThatSpeedsUpTheWhole) {
  const Machine machine = FedByTheHost(0.35, true);
  const Simulation first = Cold(machine);
  const Simulation second = After(first, machine);
  EXPECT_GT(ItemsPerSecond(machine, first), 1150e6);  // All cores give 1000, none 1050, 12 1217.
  EXPECT_GT(ItemsPerSecond(machine, second), 1170e6);
  for (const ChunkRecord& chunk : second.chunks)
    EXPECT_EQ(chunk.compute_units, chunk.device == 0 ? 12 : 0);
}

TEST(CoreShare, LeavesOutAnIndivisibleCpuThatCostsMoreThanItAdds) {
  const Machine machine = FedByTheHost(0.5, false);
  const Simulation run = Cold(machine);
  EXPECT_GT(ItemsPerSecond(machine, run), 990e6);  // With the CPU it would be 845.
  EXPECT_THAT(run.why_unused[0], HasSubstr("slowed the other devices"));
}

TEST(CoreShare, GivesAHarmlessCpuItsCoresBack) {
  for (const bool divisible : {true, false}) {
    const Machine machine = FedByTheHost(0, divisible);
    EXPECT_GT(Efficiency(machine, Cold(machine)), 0.95);
  }
}

}  // namespace
}  // namespace clutil::detail
