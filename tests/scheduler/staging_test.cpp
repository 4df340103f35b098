#include <gmock/gmock.h>

#include "scheduler/rng.hpp"
#include "scheduler/stream/stage_planner.hpp"

namespace clutil::detail {
namespace {

using testing::DoubleNear, testing::ElementsAre;

StageCosts Costs(bool stateful, const std::vector<double>& kernels, double transfer_on_last = 0) {
  StageCosts stage{stateful};
  for (const double kernel : kernels)
    stage.devices.emplace_back(EngineTimes{.kernel = Seconds(kernel)});
  stage.devices.back()->upload = stage.devices.back()->download = Seconds(transfer_on_last);
  return stage;
}

TEST(StagingTest, AStageGivesWayToOneThatNeedsItsDeviceMore) {
  const Staging staging = PlaceStages(std::vector{Costs(true, {4, 5}), Costs(true, {3, 30})});
  EXPECT_THAT(staging.devices, ElementsAre(1, 0));
  EXPECT_EQ(staging.period, Seconds(5));
}

TEST(StagingTest, TransfersCount) {
  EXPECT_THAT(PlaceStages(std::vector{Costs(true, {4, 3}, 0.1)}).devices, ElementsAre(1));
  EXPECT_THAT(PlaceStages(std::vector{Costs(true, {4, 3}, 1)}).devices, ElementsAre(0));
}

TEST(StagingTest, StatelessWorkFillsTheTimeThatIsLeft) {
  const Staging staging = PlaceStages(std::vector{Costs(true, {2, 20}), Costs(false, {6, 6})});
  EXPECT_NEAR(staging.period.count(), 4, 0.01);
  EXPECT_THAT(staging.spare, ElementsAre(DoubleNear(0.5, 0.01), 1));
}

TEST(StagingTest, FindsTheBestOfAllPlacements) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Rng rng(seed);
    const auto cost = [&] { return rng.Between(1, 10); };
    std::vector<StageCosts> stages(5);
    for (size_t i = 0; i < 5; ++i) stages[i] = Costs(i < 4, {cost(), cost(), cost()}, cost() / 4);
    Seconds best = Seconds::max();
    for (size_t n = 0; n < 81; ++n)
      best = std::min(best, Evaluate(stages, {n % 3, n / 3 % 3, n / 9 % 3, n / 27, {}}).period);
    EXPECT_LE(PlaceStages(stages).period, best * 1.005) << "seed " << seed;
  }
}

TEST(StagePlannerTest, TriesEveryDeviceForgivesACompileAndThenStays) {
  StagePlanner planner({true}, 3);
  std::vector<int> runs(3);
  const auto run = [&](const std::vector<double>& costs) {
    const size_t device = planner.NextDevice(0).value();
    const double compile = runs[device]++ == 0 && device == 1 ? 100 : 0;
    planner.Observe(0, {.device = device, .kernel = {.busy = Seconds(costs[device] + compile)}}, 1);
  };
  while (!planner.NextPeriod()) run({2, 1, 1.5});
  EXPECT_THAT(runs, ElementsAre(2, 2, 2));
  for (int batch = 0; batch < 50; ++batch, planner.NextPeriod()) run({2, 1.52, 1.5});
  EXPECT_THAT(runs, ElementsAre(2, 52, 2));
  EXPECT_THAT(planner.Spare(), ElementsAre(1, 0, 1));

  planner.Missed(0, 1);
  EXPECT_EQ(planner.NextDevice(0), 2);
}

}  // namespace
}  // namespace clutil::detail
