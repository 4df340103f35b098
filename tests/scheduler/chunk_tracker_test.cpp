#include "scheduler/chunk_tracker.hpp"

#include <gmock/gmock.h>

#include "scheduler/built_in_policies.hpp"
#include "scheduler/rng.hpp"
#include "scheduler/simulated.hpp"
#include "simulator/random_machine.hpp"

namespace clutil::detail {
namespace {

using testing::ElementsAre, testing::IsEmpty;

// Two devices with a share of 50,000 indices each. The second has run its own in 0.1 s.
class ChunkTrackerTest : public testing::Test {
 protected:
  ChunkTrackerTest() {
    ChunkRecord second = tracker.Assign({})[1].chunk;
    second.kernel.busy = Seconds(0.1);
    tracker.Claim(1, second.range, Seconds(0.1));
    tracker.Finish(1, second);
  }

  Scheduler scheduler{{.range = {0, 100000}, .devices = {{}, {}}}, StaticPolicy().Make()};
  ChunkTracker tracker{scheduler, Seconds(0.5)};
};

TEST_F(ChunkTrackerTest, PutsBackOnlyWhatWasNotClaimed) {
  tracker.Claim(0, {0, 100}, {});
  tracker.Claim(0, {200, 300}, {});
  tracker.PutBack(0, {0, 50000});
  EXPECT_THAT(scheduler.loop().free, ElementsAre(Range{100, 200}, Range{300, 50000}));
  EXPECT_TRUE(tracker.idle());
}

TEST_F(ChunkTrackerTest, JudgesAnUnmeasuredDeviceByTheOthersAndByItsLastSignOfLife) {
  EXPECT_FALSE(tracker.FindStall(0, Seconds(1.9)));
  EXPECT_EQ(tracker.FindStall(0, Seconds(2.1))->spare, 1);
  tracker.Claim(0, {0, 100}, Seconds(2));
  EXPECT_FALSE(tracker.FindStall(0, Seconds(2.1)));
  EXPECT_EQ(tracker.FindStall(0, Seconds(4.1))->indices, (Range{100, 50000}));
}

TEST_F(ChunkTrackerTest, TheIndicesOfARaceAreFreedOnlyWhenBothRivalsAreGone) {
  const Order backup = tracker.BackUp(*tracker.FindStall(0, Seconds(3)), Seconds(3));
  EXPECT_EQ(tracker.rival(0), backup.lane);
  tracker.WriteOff(0);
  EXPECT_THAT(tracker.unclaimed_when_written_off(0), ElementsAre(Range{0, 50000}));
  EXPECT_THAT(scheduler.loop().free, IsEmpty());
  EXPECT_FALSE(tracker.rival(backup.lane));
  tracker.PutBack(backup.lane, backup.chunk.range);
  EXPECT_THAT(scheduler.loop().free, ElementsAre(Range{0, 50000}));
}

TEST_F(ChunkTrackerTest, ADeviceWhoseBackupLostIsNotAskedAgain) {
  tracker.WriteOff(tracker.BackUp(*tracker.FindStall(0, Seconds(3)), Seconds(3)).lane);
  EXPECT_THAT(scheduler.loop().free, IsEmpty());
  EXPECT_FALSE(tracker.FindStall(0, Seconds(4))->spare);
}

TEST(SimulatedFaults, CostLittleOnTheNamedMachines) {
  for (const std::string name : {"refuses", "hangs"}) {
    const Machine machine = ReadMachine(ReadTestFile("machines/faulty/" + name + ".json"));
    EXPECT_LT(Cold(machine).time, Seconds(1.3)) << name;
  }
}

TEST(SimulatedFaults, LeaveEveryIndexRunOnceUnderEveryPolicy) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    Machine machine = RandomMachine(seed);
    for (int faulty = 0; faulty < 2; ++faulty) {
      SimulatedDevice& device = machine.devices.emplace_back(Gpu(rng.LogBetween(1e5, 1e7)));
      device.fail_after_launches = rng.Below(6);
      device.hangs = rng.Chance(0.7);
    }
    Simulation run = Simulate(machine, BuiltInPolicies()[seed % BuiltInPolicies().size()]);
    std::ranges::sort(run.chunks, {}, [](const ChunkRecord& chunk) { return chunk.range.begin; });
    uint64_t next = 0;
    for (const ChunkRecord& chunk : run.chunks) {
      ASSERT_EQ(std::exchange(next, chunk.range.end), chunk.range.begin);
    }
    EXPECT_EQ(next, machine.items);
  }
}

}  // namespace
}  // namespace clutil::detail
