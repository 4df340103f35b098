#include "scheduler/scheduler.hpp"

#include <gmock/gmock.h>

#include <functional>

namespace clutil::detail {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Rule = std::function<Decision(const LoopState&, size_t)>;

class Scripted final : public Policy {
 public:
  explicit Scripted(Rule rule) : rule_(std::move(rule)) {}
  Decision Next(const LoopState& loop, size_t device) override { return rule_(loop, device); }

 private:
  Rule rule_;
};

Scheduler Following(Rule rule, LoopState loop = {.range = {0, 100}, .devices = {{}}}) {
  return {std::move(loop), std::make_unique<Scripted>(std::move(rule))};
}

Decision NextTen(const LoopState& loop, size_t /*device*/) {
  return {{loop.free.front().begin, loop.free.front().begin + 10}};
}

auto On(size_t device) { return Field(&ChunkRecord::device, device); }

TEST(Scheduler, IsDoneAtOnceWithAnEmptyLoop) {
  Scheduler scheduler({.devices = {{}}}, PinaPolicy().Make());
  EXPECT_TRUE(scheduler.Assign({}).empty());
  EXPECT_TRUE(scheduler.done());
}

TEST(Scheduler, OffersWorkInTurnsUntilQueuesAreFull) {
  auto scheduler = Following(
      NextTen, {.range = {0, 100}, .devices = {{.max_queued = 2}, {}, {.max_queued = 2}}});
  EXPECT_THAT(scheduler.Assign({}), ElementsAre(On(0), On(1), On(2), On(0), On(2)));
  EXPECT_EQ(scheduler.loop().remaining, 50);
}

TEST(Scheduler, WidensAChunkToTheGrainAndCutsItAtItsRegion) {
  auto scheduler = Following(
      [](const LoopState& loop, size_t) {
        return Decision{loop.remaining == 97 ? Range{30, 40} : Range{4, 999}};
      },
      {.range = {3, 100}, .grain = 8, .devices = {{.max_queued = 2}}});
  scheduler.Assign({});
  EXPECT_EQ(scheduler.loop().devices[0].queued[0].range, (Range{27, 43}));
  EXPECT_THAT(scheduler.loop().free, ElementsAre(Range{43, 100}));
}

TEST(Scheduler, JoinsAChunkThatIsPutBackToItsNeighbours) {
  auto scheduler = Following(NextTen, {.range = {0, 100}, .devices = {{.max_queued = 3}}});
  const auto chunks = scheduler.Assign({});
  scheduler.PutBack(chunks[0]);
  scheduler.PutBack(chunks[2]);
  EXPECT_THAT(scheduler.loop().free, ElementsAre(Range{0, 10}, Range{20, 100}));
  scheduler.PutBack(chunks[1]);
  EXPECT_THAT(scheduler.loop().free, ElementsAre(Range{0, 100}));
}

TEST(Scheduler, RefusesAChunkThatIsNotFree) {
  auto scheduler = Following(
      [](const LoopState&, size_t) {
        return Decision{{0, 10}};
      },
      {.range = {0, 100}, .devices = {{}, {}}});
  EXPECT_THAT([&] { scheduler.Assign({}); },
              ThrowsMessage<PolicyError>(HasSubstr("index 0 is not free")));
}

TEST(Scheduler, RefusesAPolicyThatWouldNeverFinish) {
  auto scheduler = Following([](const LoopState&, size_t) { return Decision{}; });
  EXPECT_THAT([&] { scheduler.Assign({}); },
              ThrowsMessage<PolicyError>(HasSubstr("refused every device")));
}

TEST(Scheduler, SaysSoWhenNoDeviceIsLeft) {
  auto scheduler = Following(NextTen);
  scheduler.SetUsable(0, false);
  EXPECT_THAT([&] { scheduler.Assign({}); },
              ThrowsMessage<PolicyError>(HasSubstr("no device is left")));
}

TEST(Scheduler, WakesWhenThePolicyAsks) {
  auto scheduler =
      Following([](const LoopState&, size_t) { return Decision{.ask_again = Seconds(2)}; });
  EXPECT_TRUE(scheduler.Assign({}).empty());
  EXPECT_EQ(scheduler.wake_time(), Seconds(2));
}

TEST(Scheduler, DividesOnlyDevicesThatCanBeDivided) {
  auto scheduler = Following(
      [](const LoopState& loop, size_t device) {
        return Decision{.range = NextTen(loop, device).range, .compute_units = 3};
      },
      {.range = {0, 100},
       .devices = {{.divisible = true, .compute_units = 4}, {.compute_units = 4}}});
  EXPECT_THAT(scheduler.Assign({}), ElementsAre(Field(&ChunkRecord::compute_units, 3),
                                                Field(&ChunkRecord::compute_units, 0)));
}

}  // namespace
}  // namespace clutil::detail
