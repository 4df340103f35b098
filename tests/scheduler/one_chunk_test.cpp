#include <gmock/gmock.h>

#include "scheduler/scheduler.hpp"
#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The calling thread runs such a loop itself.
Simulation RunInPlace(const Machine& machine, const LoopModel* prior = nullptr) {
  return Simulate(machine, PinaPolicy(),
                  {.prior = prior, .host = {Seconds(5e-6), Seconds(5e-6), {}, {}, 0}});
}

TEST(OneChunk, IsAllThatALoneCpuGets) { EXPECT_EQ(Cold({kMillion, {Cpu(1e5)}}).chunks.size(), 1); }

TEST(OneChunk, GoesToTheCpuIfAnUnknownLoopCannotFillIt) {
  const Simulation run = Cold({256, {Gpu(1e9), Cpu(1e8)}});
  EXPECT_THAT(RangesOn(run, 1), ElementsAre(Range{0, 256}));
  EXPECT_THAT(run.why_unused[0], HasSubstr("too short"));
}

TEST(OneChunk, GoesToTheGpuIfAnUnknownLoopFillsOnlyTheCpu) {
  EXPECT_THAT(RangesOn(Cold({10000, {Cpu(1e8), Gpu(1e9)}}), 1), ElementsAre(Range{0, 10000}));
}

TEST(OneChunk, RemainsTheChoiceForALoopKnownToBeShort) {
  const Machine machine{20000, {Cpu(1e9), Gpu(1e9)}};
  Simulation run = RunInPlace(machine);
  for (int repeat = 0; repeat < 50; ++repeat) {
    run = RunInPlace(machine, &*run.learned);
    ASSERT_EQ(run.chunks.size(), 1);
  }
}

TEST(OneChunk, RemainsTheChoiceAfterAFirstRunThatCompiled) {
  Machine machine{256, {Cpu(1e8), Gpu(1e9)}};
  machine.devices[0].compile = Seconds(0.1);
  Simulation run = RunInPlace(machine);
  machine.devices[0].compile = {};
  for (int repeat = 0; repeat < 3; ++repeat) {
    run = RunInPlace(machine, &*run.learned);
    ASSERT_EQ(run.chunks.size(), 1);
  }
}

TEST(OneChunk, IsGivenUpOnceASmallLoopProvesLong) {
  Machine machine{1024, {Cpu(1e3), Cpu(1e3)}};
  for (SimulatedDevice& device : machine.devices) device.width = 1;
  const Simulation first = Cold(machine);
  EXPECT_EQ(first.chunks.size(), 1);
  EXPECT_LT(After(first, machine).time, 0.7 * first.time);
}

TEST(FastestDevice, IsTheLargestUntilAModelSaysOtherwise) {
  const Machine machine{kMillion, {Cpu(1e6), Gpu(2e5)}};
  EXPECT_EQ(Scheduler(DescribeLoop(machine), PinaPolicy().Make()).FastestDevice(), 1);
  const Simulation first = Cold(machine);
  Scheduler scheduler(DescribeLoop(machine), GuidedPolicy().Make(), {&*first.learned});
  EXPECT_EQ(scheduler.FastestDevice(), 0);
  scheduler.SetUsable(0, false);
  EXPECT_EQ(scheduler.FastestDevice(), 1);
}

}  // namespace
}  // namespace clutil::detail
