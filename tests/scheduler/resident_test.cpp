#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "scheduler/pina/shares.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/scheduler.hpp"

namespace clutil::detail {
namespace {

constexpr uint64_t kItems = 1 << 22;

// Runs one loop again and again on a virtual clock, and keeps track of where its data is.
class Iteration {
 public:
  struct Outcome {
    Seconds time{};
    uint64_t moved = 0;  // indices that changed device
    size_t regions = 0;
  };

  std::vector<double> rates;  // items per second
  Seconds moving{1e-8};
  double noise = 0;
  double dear_half = 1;        // what the first half of the items cost, beside the second
  size_t kernel = 0;           // which of those that share the data
  std::optional<size_t> lost;  // fails its first chunk

  explicit Iteration(std::vector<double> speeds) : rates(std::move(speeds)), homes_(rates.size()) {}

  Seconds Optimum() const { return Seconds(kItems / std::reduce(rates.begin(), rates.end())); }

  Outcome Run() {
    LoopState loop{.range = {0, kItems}, .grain = 64, .resident = true};
    for (const std::vector<Range>& home : homes_) {
      loop.devices.push_back(
          {.name = "gpu", .compute_units = 16, .grain = 64, .max_queued = 4, .home = home});
    }
    LoopModel& model = models_[kernel];
    step_.Enter(kernel);
    Scheduler scheduler(loop, PinaPolicy().Make(), {&model, &step_});
    Outcome step;
    Shares ran(rates.size());
    std::vector<Seconds> free_at(rates.size());
    std::multimap<Seconds, ChunkRecord> running;
    while (!scheduler.done()) {
      for (ChunkRecord chunk : scheduler.Assign(step.time)) {
        const uint64_t arrived =
            chunk.range.size() - Count(Intersection({chunk.range}, homes_[chunk.device]));
        step.moved += arrived;
        Time(chunk, arrived, free_at[chunk.device]);
        running.emplace(chunk.finished, chunk);
      }
      step.time = std::min(scheduler.wake_time(),
                           running.empty() ? Seconds::max() : running.begin()->first);
      if (running.empty() || running.begin()->first > step.time) continue;
      const ChunkRecord chunk = running.extract(running.begin()).mapped();
      if (chunk.device == lost) {
        scheduler.SetUsable(chunk.device, false);
        scheduler.PutBack(chunk);
      } else {
        Insert(ran[chunk.device], chunk.range);
        scheduler.Finish(chunk);
      }
    }
    model = scheduler.Learned().value();
    homes_ = ran;
    for (const std::vector<Range>& home : homes_) step.regions += home.size();
    return step;
  }

  /// The sums over several steps, but the regions of the last.
  Outcome Run(int steps) {
    Outcome total;
    while (steps-- > 0) {
      const Outcome step = Run();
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
    const auto dear = static_cast<double>(Overlap(chunk.range, {0, kItems / 2}).size());
    chunk.kernel = run(Seconds(luck * (items + (dear_half - 1) * dear) / rates[chunk.device]));
    chunk.finished = free_at;
  }

  std::map<size_t, LoopModel> models_;
  Step step_;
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
    const Iteration::Outcome settled = loop.Run(20);
    EXPECT_EQ(settled.moved, 0);
    EXPECT_EQ(settled.regions, rates.size());
    EXPECT_GT(20 * loop.Optimum() / settled.time, 0.95) << "trial " << trial;
  }
  EXPECT_LT(moved / 100, kItems / 5) << "on average, to settle after the first step";
}

TEST(ResidentTest, ALongLoopOfUnevenItemsIsBalancedFromItsFirstRun) {
  Iteration loop({2e6, 8e6});
  loop.moving = Seconds(1e-9);
  loop.dear_half = 9;
  for (int run = 0; run < 3; ++run) EXPECT_GT(5 * loop.Optimum() / loop.Run().time, 0.9) << run;
}

TEST(ResidentTest, ALongLoopOfEvenItemsComesToKeepItsShares) {
  Iteration loop({2e6, 8e6});
  loop.moving = Seconds(1e-9);
  loop.Run(5);
  EXPECT_EQ(loop.Run(10).moved, 0);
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

// Each of the kernels has its own rates.
Iteration::Outcome RunSteps(Iteration& loop, const std::vector<std::vector<double>>& rates,
                            int steps) {
  Iteration::Outcome total;
  for (size_t call = 0; call < rates.size() * static_cast<size_t>(steps); ++call) {
    loop.rates = rates[loop.kernel = call % rates.size()];
    const Iteration::Outcome one = loop.Run();
    total = {total.time + one.time, total.moved + one.moved};
  }
  return total;
}

TEST(ResidentTest, UnlikeKernelsOfAStepSettleOnTheSplitThatSuitsTheirSum) {
  Iteration loop({2e7, 2e7});
  loop.moving = Seconds(1e-7);
  const std::vector<std::vector<double>> rates{{1e7, 2e7}, {2e7, 2e7}, {2e7, 1e7}};
  EXPECT_LT(RunSteps(loop, rates, 20).moved, kItems + kItems / 3);
  const Iteration::Outcome settled = RunSteps(loop, rates, 20);
  EXPECT_EQ(settled.moved, 0);
  EXPECT_LT(settled.time / 20, 1.02 * Seconds(kItems / 2.0 * (2 / 1e7 + 1 / 2e7)));
}

TEST(ResidentTest, KernelsThatAreFarApartMoveTheirDataIfThatIsCheap) {
  Iteration loop({2e7, 2e7});
  loop.moving = Seconds(1e-9);
  const std::vector<std::vector<double>> rates{{1e6, 2e7}, {2e7, 1e6}};
  RunSteps(loop, rates, 5);
  EXPECT_LT(RunSteps(loop, rates, 10).time / 20, 1.1 * loop.Optimum());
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
