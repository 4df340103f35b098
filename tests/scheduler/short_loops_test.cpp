#include <gmock/gmock.h>

#include "scheduler/scalars.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

using ::testing::Each, ::testing::ElementsAre;

// Repeats a loop on two CPUs, on a virtual clock.
class Repetition {
 public:
  uint64_t items = 1 << 16;
  std::array<Seconds, 2> item{Seconds(1e-9), Seconds(1e-9)};
  Seconds hand_off{};  // that the host takes after a loop of several chunks
  std::array<Seconds, 2> busy{};

  /// Returns the items of each chunk.
  std::vector<uint64_t> Run() {
    const DeviceState cpu{.name = "cpu", .is_cpu = true, .max_queued = 4};
    Scheduler scheduler({.range = {0, items}, .grain = 64, .devices = {cpu, cpu}},
                        PinaPolicy().Make(), {&model_});
    std::vector<uint64_t> sizes;
    Seconds now{};
    while (!scheduler.done()) {
      std::array free_at{now, now};
      for (ChunkRecord chunk : scheduler.Assign(now)) {
        chunk.kernel.busy = item[chunk.device] * static_cast<double>(chunk.range.size());
        chunk.finished = free_at[chunk.device] += chunk.kernel.busy + Seconds(1e-6);
        busy[chunk.device] += chunk.kernel.busy;
        sizes.push_back(chunk.range.size());
        scheduler.Finish(chunk);
      }
      now = std::ranges::max(free_at) + (sizes.size() > 1 ? hand_off : Seconds{});
    }
    scheduler.Assign(now);
    model_ = scheduler.Learned().value();
    return sizes;
  }

  /// How many of so many runs had each number of chunks, from 0 to 2 or more.
  std::array<int, 3> Run(int runs) {
    std::array<int, 3> counts{};
    while (runs-- > 0) ++counts.at(std::min<size_t>(Run().size(), 2));
    return counts;
  }

 private:
  LoopModel model_;
};

TEST(ShortLoop, IsSentAsOneShareForEachDeviceWhereAHandOffIsQuick) {
  Repetition loop;
  loop.item[1] *= 3;
  loop.hand_off = Seconds(5e-6);
  loop.Run(30);
  const auto near = [](uint64_t size) {
    return testing::AllOf(testing::Gt(size - 512), testing::Lt(size + 512));
  };
  EXPECT_THAT(loop.Run(), ElementsAre(near(49152), near(16384)));
}

TEST(ShortLoop, StaysOnOneDeviceWhereAHandOffIsSlowButIsTriedAgain) {
  Repetition loop;
  loop.hand_off = Seconds(200e-6);
  loop.Run(30);
  EXPECT_LT(loop.Run(1000)[2], 15);
  loop.hand_off = {};
  loop.Run(600);
  EXPECT_EQ(loop.Run(100)[2], 100);
}

TEST(ShortLoop, FindsThatADeviceWhichWasLeftOutHasBecomeTheFaster) {
  Repetition loop;
  loop.hand_off = Seconds(100e-6);
  loop.item[1] *= 20;
  loop.Run(30);
  loop.item[1] /= 80;
  loop.Run(1500);
  loop.busy = {};
  loop.Run(100);
  EXPECT_LT(loop.busy[0], loop.busy[1] / 2);
}

TEST(Relearn, TakesOtherTimesForTheSameChunksOnly) {
  const Machine machine{1 << 12, {Cpu(1e9)}};
  ChunkRecord chunk{.range = {0, machine.items}, .finished = Seconds(5e-6)};
  chunk.kernel.busy = Seconds(4096e-9);
  const auto relearn = [&] {
    return Relearn(DescribeLoop(machine), PinaPolicy().Make(), nullptr, {&chunk, 1},
                   chunk.finished);
  };
  EXPECT_DOUBLE_EQ(relearn().value().devices[0].kernel.count(), 1e-9);
  chunk.range.end /= 2;
  EXPECT_EQ(relearn(), std::nullopt);
}

TEST(DearCall, IsSharedIfItsScalarsAreNew) {
  Machine machine{1 << 15, {Cpu(1e10), Gpu(1e9)}};
  Simulation cheap = Cold(machine);
  for (int call = 0; call < 3; ++call) cheap = After(cheap, machine);
  const SimulationOptions options{.prior = &*cheap.learned, .other_scalars = true};
  const std::vector<ChunkRecord> chunks = Simulate(machine, PinaPolicy(), options).chunks;
  EXPECT_THAT(chunks, Each(testing::Field(&ChunkRecord::device, chunks[0].device)));

  for (SimulatedDevice& device : machine.devices) {
    device.items_per_second = 2e4;
    device.width = 64;
  }
  EXPECT_GT(Efficiency(machine, Simulate(machine, PinaPolicy(), options)), 0.8);
}

TEST(Scalars, AreFamiliarNearThoseThatCostTheSame) {
  std::vector<Magnitudes> known;
  const auto familiar = [&](int order) { return AreFamiliar(std::array{7, order}, known); };
  EXPECT_FALSE(familiar(0));
  for (const int order : {0, 10}) NoteScalars(std::array{7, order}, /*other_cost=*/false, known);
  EXPECT_THAT((std::array{familiar(-1), familiar(5), familiar(11)}), Each(true));
  EXPECT_FALSE(familiar(12));
  NoteScalars(std::array{7, 20}, /*other_cost=*/true, known);
  EXPECT_TRUE(familiar(20));
  EXPECT_FALSE(familiar(5));
}

}  // namespace
}  // namespace clutil::detail
