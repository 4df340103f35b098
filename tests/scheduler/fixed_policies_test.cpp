#include <gmock/gmock.h>

#include <cmath>

#include "scheduler/scheduler.hpp"
#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

std::vector<uint64_t> FirstSizes(const AnyPolicy& policy, uint32_t second_units = 1) {
  Scheduler scheduler(
      {.range = {0, 1600},
       .devices = {{.max_queued = 4}, {.compute_units = second_units, .max_queued = 4}}},
      policy.Make());
  std::vector<uint64_t> sizes;
  for (const ChunkRecord& chunk : scheduler.Assign({})) sizes.push_back(chunk.range.size());
  return sizes;
}

TEST(Static, SplitsEvenlyByDefault) {
  EXPECT_THAT(FirstSizes(StaticPolicy()), ElementsAre(800, 800));
}

TEST(Static, SplitsByWeightAndSkipsAWeightOfZero) {
  const Simulation run = Simulate({4096, {Cpu(1e6), Gpu(1e6), Gpu(1e6)}}, StaticPolicy({1, 0, 3}));
  EXPECT_THAT(RangesOn(run, 0), ElementsAre(Range{0, 1024}));
  EXPECT_THAT(RangesOn(run, 1), IsEmpty());
  EXPECT_THAT(RangesOn(run, 2), ElementsAre(Range{1024, 4096}));
}

TEST(Static, MakesTheSameChunksWhateverTheSpeedsEvenWhenWatched) {
  const auto chunks = [](double speed) {
    return RangesOn(
        Simulate({kMillion, {Cpu(1e6), Gpu(speed)}}, StaticPolicy({2, 1}), {.watched = true}), 1);
  };
  EXPECT_GT(chunks(1e4).size(), 4);
  EXPECT_EQ(chunks(1e4), chunks(1e8));
}

TEST(Static, NamesWhatIsWrongWithItsWeights) {
  const auto with = [](const std::vector<double>& weights) {
    return [=] { FirstSizes(StaticPolicy(weights)); };
  };
  EXPECT_THAT(with({1, 2, 3}), ThrowsMessage<PolicyError>(HasSubstr("3 weights for 2 devices")));
  EXPECT_THAT(with({1, -2}), ThrowsMessage<PolicyError>(HasSubstr("device 1 is -2")));
  EXPECT_THAT(with({std::nan(""), 1}), ThrowsMessage<PolicyError>(HasSubstr("finite")));
  EXPECT_THAT(with({0, 0}), ThrowsMessage<PolicyError>(HasSubstr("all 0")));
}

TEST(Dynamic, HandsOutTheGivenSizeTwoDeep) {
  EXPECT_THAT(FirstSizes(DynamicPolicy(7)), ElementsAre(7, 7, 7, 7));
}

TEST(Guided, ShrinksChunksWithTheWorkLeft) {
  EXPECT_THAT(FirstSizes(GuidedPolicy()), ElementsAre(400, 300, 225, 168));
}

TEST(Factoring, HandsOutHalfOfTheWorkInEachRound) {
  EXPECT_THAT(FirstSizes(FactoringPolicy()), ElementsAre(400, 400, 200, 200));
}

TEST(Egs, GivesMoreToDevicesWithMoreComputeUnits) {
  EXPECT_THAT(FirstSizes(EgsPolicy(), 3), ElementsAre(200, 525, 109, 287));
}

}  // namespace
}  // namespace clutil::detail
