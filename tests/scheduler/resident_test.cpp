#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "scheduler/src/pina/shares.hpp"
#include "scheduler/src/regions.hpp"
#include "scheduler/src/scheduler.hpp"

namespace clutil::detail {
namespace {

constexpr uint64_t kItems = 1 << 22;

// Runs one loop again and again on a virtual clock, and keeps track of where its data is.
class Iteration {
 public:
  struct Step {
    Seconds time{};
    uint64_t moved = 0;  // indices that changed device
    size_t regions = 0;
  };

  std::vector<double> rates;  // items per second
  Seconds moving{1e-8};
  double noise = 0;
  std::optional<size_t> lost;  // fails its first chunk

  explicit Iteration(std::vector<double> speeds) : rates(std::move(speeds)), homes_(rates.size()) {}

  Seconds Optimum() const { return Seconds(kItems / std::reduce(rates.begin(), rates.end())); }

  Step Run() {
    LoopState loop{.range = {0, kItems}, .grain = 64, .resident = true};
    for (const std::vector<Range>& home : homes_) {
      loop.devices.push_back(
          {.name = "gpu", .compute_units = 16, .grain = 64, .max_queued = 4, .home = home});
    }
    Scheduler scheduler(loop, PinaPolicy().Make(), &model_);
    Step step;
    Shares ran(rates.size());
    std::vector<Seconds> free_at(rates.size());
    std::multimap<Seconds, ChunkRecord> running;
    while (!scheduler.done()) {
      for (ChunkRecord chunk : scheduler.Assign(step.time)) {
        const uint64_t arrived =
            chunk.range.size() - Common({&chunk.range, 1}, homes_[chunk.device]);
        step.moved += arrived;
        Time(chunk, arrived, free_at[chunk.device]);
        running.emplace(chunk.finished, chunk);
      }
      step.time = std::min(scheduler.wake_time(),
                           running.empty() ? Seconds::max() : running.begin()->first);
      if (running.empty() || running.begin()->first > step.time) continue;
      const ChunkRecord chunk = running.extract(running.begin()).mapped();
      if (chunk.device == lost) {
        scheduler.LeaveOut(chunk.device);
        scheduler.PutBack(chunk);
      } else {
        Insert(ran[chunk.device], chunk.range);
        scheduler.Finish(chunk);
      }
    }
    model_ = scheduler.Learned().value();
    homes_ = ran;
    for (const std::vector<Range>& home : homes_) step.regions += home.size();
    return step;
  }

  /// The sums over several steps, but the regions of the last.
  Step Run(int steps) {
    Step total;
    while (steps-- > 0) {
      const Step step = Run();
      total = {total.time + step.time, total.moved + step.moved, step.regions};
    }
    return total;
  }

 private:
  void Time(ChunkRecord& chunk, uint64_t arrived, Seconds& free_at) {
    const auto run = [&](Seconds busy) {
      const Seconds begin = std::max(free_at, chunk.assigned + Seconds(1e-4));
      free_at = begin + busy;
      return Stage{begin, free_at, busy};
    };
    const double luck = std::uniform_real_distribution(1 - noise, 1 + noise)(random_);
    const auto items = static_cast<double>(std::max<uint64_t>(chunk.range.size(), 4096));
    chunk.upload = run(moving * static_cast<double>(arrived));
    chunk.kernel = run(Seconds(luck * items / rates[chunk.device]));
    chunk.finished = free_at;
  }

  LoopModel model_;
  Shares homes_;
  std::mt19937 random_{1};
};

TEST(ResidentTest, AnyDevicesSoonKeepOneBalancedShareEachAndMoveNothing) {
  std::mt19937 random(1);
  uint64_t moved = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<double> rates(1 + random() % 6);
    for (double& rate : rates) rate = 1e6 * static_cast<double>(1 + random() % 30);
    Iteration loop(rates);
    loop.Run();
    moved += loop.Run(9).moved;
    const Iteration::Step settled = loop.Run(20);
    EXPECT_EQ(settled.moved, 0);
    EXPECT_EQ(settled.regions, rates.size());
    EXPECT_GT(20 * loop.Optimum() / settled.time, 0.95) << "trial " << trial;
  }
  EXPECT_LT(moved / 100, kItems / 5) << "on average, to settle after the first step";
}

TEST(ResidentTest, NoiseMovesLittle) {
  Iteration loop({4e6, 1e7, 2e7});
  loop.noise = 0.05;
  loop.Run(10);
  EXPECT_LT(loop.Run(100).moved, kItems / 5);
}

TEST(ResidentTest, ADeviceThatSlowsGivesUpWorkWithinThreeSteps) {
  Iteration loop({4e6, 1e7, 2e7});
  loop.Run(10);
  loop.rates[2] /= 4;
  loop.Run(3);
  EXPECT_GT(loop.Optimum() / loop.Run().time, 0.95);
}

TEST(ResidentTest, DearDataIsMovedOnlyOnceKeepingItHasCostAsMuch) {
  Iteration loop({2e7, 2e7});
  loop.moving = Seconds(1e-6);
  loop.Run(200);
  loop.rates[1] /= 2;
  EXPECT_EQ(loop.Run(10).moved, 0);
  EXPECT_GT(loop.Run(30).moved, kItems / 10);
}

TEST(ResidentTest, TheOthersTakeOverFromALostDevice) {
  for (const int steps_before : {0, 5}) {
    Iteration loop({4e6, 1e7, 2e7});
    loop.Run(steps_before);
    loop.lost = 2;
    EXPECT_GT(loop.Run().moved, kItems / 2);
  }
}

}  // namespace
}  // namespace clutil::detail
