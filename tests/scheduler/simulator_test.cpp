#include "simulator/simulator.hpp"

#include <gmock/gmock.h>

#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

constexpr Host kInstantHost{{}, {}, {}, {}, 0};

double TimeOf(const SimulatedDevice& device, uint64_t items, uint64_t chunk, bool body = false) {
  return Simulate({items, {device}}, DynamicPolicy(chunk), {.body = body, .host = kInstantHost})
      .time.count();
}

TEST(Simulator, ChargesASmallLaunchForTheWholeWidth) {
  EXPECT_DOUBLE_EQ(TimeOf({.items_per_second = 128, .width = 256}, 128, 64), 4);
}

TEST(Simulator, HidesLatencyBehindAQueuedChunk) {
  const SimulatedDevice device{.items_per_second = 64, .latency = Seconds(0.5)};
  EXPECT_DOUBLE_EQ(TimeOf(device, 256, 64), 4.5);
  EXPECT_DOUBLE_EQ(TimeOf(device, 256, 64, /*body=*/true), 6);
}

TEST(Simulator, OverlapsTransfersWithKernels) {
  EXPECT_DOUBLE_EQ(TimeOf({.items_per_second = 64, .link_bytes_per_second = 256}, 128, 64), 4);
}

TEST(Simulator, SlowsADeviceInTheMiddleOfALaunch) {
  EXPECT_DOUBLE_EQ(
      TimeOf({.items_per_second = 32, .slow_after = Seconds(1), .slow_factor = 4}, 64, 64), 5);
}

TEST(Simulator, CompilesOnceForEachKindOfLaunch) {
  const SimulatedDevice device{.items_per_second = 1e9, .compile = Seconds(1)};
  const Simulation run = Simulate({650, {device}}, DynamicPolicy(64));
  const auto compiled = [](const ChunkRecord& chunk) { return chunk.kernel.busy > Seconds(0.1); };
  EXPECT_EQ(std::ranges::count_if(run.chunks, compiled), 3);  // No offset, an offset, a ragged end.
}

TEST(Simulator, RepeatsARunWithTheSameSeed) {
  const Machine machine = NamedMachine("wide");
  EXPECT_EQ(Cold(machine).time, Cold(machine).time);
  EXPECT_NE(Cold(machine).time, Simulate(machine, PinaPolicy(), {.seed = 2}).time);
}

}  // namespace
}  // namespace clutil::detail
