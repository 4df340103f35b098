#include "scheduler/loop_controller.hpp"

#include <gmock/gmock.h>

#include <set>

namespace clutil::detail {
namespace {

using testing::ElementsAre, testing::Field, testing::HasSubstr, testing::IsEmpty;

auto In(size_t lane) { return Field(&Order::lane, lane); }

// Three devices and an even split of 300,000 indices. Chunks end only when a test says so.
class LoopControllerTest : public testing::Test, public LoopDriver {
 public:
  bool Run(const Order& order) override {
    orders.push_back(order);
    return true;
  }
  bool GiveUp(size_t lane) override { return !Exposed(lane); }
  bool MayRejoin(size_t device) const override { return returning.contains(device); }
  bool Exposed(size_t lane) const override { return exposed.contains(lane); }
  DataAtRisk AtRiskOn(size_t /*device*/) const override { return at_risk; }
  void NoteStall(size_t /*device*/, Range /*indices*/, const std::string& what) override {
    stalls.push_back(what);
  }

  void Start(LoopRules rules = {}, const AnyPolicy& policy = StaticPolicy()) {
    loop.emplace(LoopState{.range = {0, 300000}, .devices = {{}, {}, {}}}, policy.Make(),
                 std::move(rules), *this);
    loop->Dispatch({});
  }

  void Finish(size_t order, Seconds now = Seconds(0.1)) {
    auto [lane, chunk] = orders[order];
    chunk.kernel.busy = Seconds(0.1);
    ASSERT_TRUE(loop->Claim(lane, chunk.range, now));
    loop->Finish(lane, chunk);
    loop->Dispatch(now);
  }

  void Fail(size_t order, const ChunkFault& fault = {.why_dropped = "it failed"}) {
    loop->PutBack(orders[order].lane, orders[order].chunk, fault);
    loop->Dispatch({});
  }

  std::optional<LoopController> loop;
  std::vector<Order> orders;
  std::set<size_t> exposed;
  std::set<size_t> returning;
  DataAtRisk at_risk;
  std::vector<std::string> stalls;
};

TEST_F(LoopControllerTest, ReservesJoinInOnlyAfterAFailure) {
  Start({.reserves = {true, false, true}});
  EXPECT_THAT(orders, ElementsAre(In(1)));
  EXPECT_THAT(loop->WhyLeftOut(0), HasSubstr("placed on other devices"));
  Fail(0);
  EXPECT_THAT(orders, ElementsAre(In(1), In(0)));
  EXPECT_EQ(loop->WhyLeftOut(0), "");
  EXPECT_EQ(loop->WhyLeftOut(1), "it failed");
}

TEST_F(LoopControllerTest, ALastResortJoinsInOnlyWhenNoOtherIsLeft) {
  loop.emplace(LoopState{.range = {0, 300000}, .devices = {{}, {}, {.usable = false}}},
               StaticPolicy().Make(), LoopRules{.last_resorts = {false, false, true}}, *this);
  loop->Dispatch({});
  Fail(0);
  EXPECT_FALSE(loop->able(2) || loop->alone());
  Fail(1);
  EXPECT_THAT(orders.back(), In(2));
}

TEST_F(LoopControllerTest, ALastResortJoinsInWhenAllOthersHang) {
  loop.emplace(LoopState{.range = {0, 300}, .devices = {{}, {}, {.usable = false}}},
               StaticPolicy().Make(), LoopRules{.last_resorts = {false, false, true}}, *this);
  loop->Dispatch({});
  loop->Watch(Seconds(4));
  EXPECT_FALSE(loop->able(2));
  loop->Watch(Seconds(6));
  EXPECT_THAT(orders, ElementsAre(In(0), In(1), In(5)));
}

TEST_F(LoopControllerTest, ALoopWithOnlyStragglersWaitsAndGoesOnWithOneThatRejoins) {
  returning = {0, 1};
  for (const char* why_one_device : {"", "it must"}) {
    orders.clear();
    loop.emplace(LoopState{.range = {0, 300000}, .devices = {{.usable = false}, {.usable = false}}},
                 PinaPolicy().Make(), LoopRules{.why_one_device = why_one_device}, *this);
    loop->Dispatch({});
    EXPECT_TRUE(loop->short_handed() && orders.empty());
    loop->Rejoin(1, {});
    loop->Dispatch({});
    EXPECT_FALSE(loop->short_handed() || loop->alone());
    for (size_t i = 0; i < orders.size(); ++i) Finish(i, Seconds(static_cast<double>(i + 1)));
    EXPECT_THAT(orders, testing::Each(In(1)));
    EXPECT_EQ(loop->indices_done(), 300000);
  }
}

// Device 0 loses a race for its first chunk, and device 1 gets its second.
class StragglerTest : public LoopControllerTest {
 protected:
  void SetUp() override {
    returning = {0};
    loop.emplace(LoopState{.range = {0, 3000}, .devices = {{.max_queued = 2}, {}}},
                 DynamicPolicy(1000).Make(), LoopRules{}, *this);
    loop->Dispatch({});
    Finish(1);
    loop->Watch(Seconds(3));
    Finish(3, Seconds(3));
    ASSERT_THAT(orders, ElementsAre(In(0), In(1), In(0), In(3), In(1)));
    ASSERT_TRUE(loop->straggles(0) && !loop->short_handed());
  }
};

TEST_F(StragglerTest, RunsWhatIsLeftWhenTheOtherFails) {
  Fail(4);
  EXPECT_TRUE(loop->short_handed());
  loop->Rejoin(0, Seconds(4));
  loop->Dispatch(Seconds(4));
  ASSERT_THAT(orders.back(), In(0));
  Finish(5, Seconds(5));
  EXPECT_EQ(loop->indices_done(), 3000);
  EXPECT_EQ(loop->WhyLeftOut(0), "");
}

TEST_F(StragglerTest, StandsInForASilentOneOnlyOnceThatHasHadAsLongAgain) {
  loop->Watch(Seconds(7));
  EXPECT_FALSE(loop->short_handed());
  loop->Watch(Seconds(9));
  EXPECT_TRUE(loop->short_handed());
  loop->Rejoin(0, Seconds(9));
  loop->Watch(Seconds(17));
  EXPECT_EQ(orders.size(), 5);
  loop->Watch(Seconds(20));
  ASSERT_THAT(orders.back(), In(2));
  Finish(5, Seconds(21));
  EXPECT_EQ(loop->indices_done(), 3000);
}

TEST_F(StragglerTest, DoesNotMakeALoopThatIsStoppedWaitLonger) {
  loop->Watch(Seconds(600));
  loop->Rejoin(0, Seconds(600));
  loop->Stop();
  loop->Watch(Seconds(601));
  EXPECT_TRUE(loop->idle());
}

TEST_F(StragglerTest, IsReportedAgainWhenItStallsAgain) {
  Fail(4);
  loop->Rejoin(0, Seconds(4));
  loop->Dispatch(Seconds(4));
  loop->Stop();
  loop->Watch(Seconds(20));
  EXPECT_THAT(stalls, ElementsAre(HasSubstr("runs them too"), HasSubstr("it is given up")));
}

TEST_F(LoopControllerTest, AHungDeviceIsGivenUpWhenEveryBackupOfItHasFailed) {
  Start();
  Finish(1);
  Finish(2);
  for (const size_t backup : {3U, 4U}) {
    loop->Watch(Seconds(3));
    ASSERT_EQ(orders.size(), backup + 1);
    Fail(backup, {});
  }
  loop->Watch(Seconds(4));
  EXPECT_TRUE(loop->able(0));
  loop->Watch(Seconds(6));
  loop->Dispatch(Seconds(6));
  EXPECT_FALSE(loop->able(0));
  for (size_t i = 5; i < orders.size(); ++i) Finish(i, Seconds(7));
  EXPECT_EQ(loop->indices_done(), 300000);
}

TEST_F(LoopControllerTest, AConfinedLoopMovesOnToOneOtherDeviceUntilNoneIsLeft) {
  Start({.why_one_device = "it must"});
  Fail(0);
  EXPECT_EQ(loop->WhyLeftOut(2), "it must");
  Fail(1);
  EXPECT_FALSE(loop->stopping());
  Fail(2);
  EXPECT_THAT(orders, ElementsAre(In(0), In(1), In(2)));
  EXPECT_TRUE(loop->stopping());
  EXPECT_THAT(loop->loop().free, ElementsAre(Range{0, 300000}));
}

TEST_F(LoopControllerTest, ABackupThatWinsShutsOutTheStalledDevice) {
  Start();
  Finish(1);
  Finish(2);
  loop->Watch(Seconds(3));
  ASSERT_THAT(orders, ElementsAre(In(0), In(1), In(2), In(5)));
  Finish(3, Seconds(3.1));
  EXPECT_FALSE(loop->Claim(0, orders[0].chunk.range, Seconds(4)));
  EXPECT_EQ(loop->indices_done(), 300000);
  EXPECT_TRUE(loop->idle());
}

TEST_F(LoopControllerTest, ADeviceInTheCallersMemoryIsWaitedForEvenPastTheDeadline) {
  exposed = {0};
  Start({.deadline = Seconds(1)});
  Finish(2);
  loop->Watch(Seconds(10));
  loop->Watch(Seconds(20));
  EXPECT_THAT(stalls, ElementsAre(HasSubstr("it is waited for")));
  EXPECT_THAT(loop->WhyLeftOut(1), HasSubstr("deadline"));
  EXPECT_FALSE(loop->idle());
  Finish(0, Seconds(21));
  EXPECT_THAT(loop->loop().free, ElementsAre(Range{100000, 200000}));
  EXPECT_THAT(loop->uncertain(), IsEmpty());
}

TEST_F(LoopControllerTest, GivenWeightsHoldUntilADeviceSeemsHung) {
  Start({}, StaticPolicy({1, 1, 1}));
  Finish(1);
  Finish(2);
  loop->Watch(Seconds(4));
  EXPECT_EQ(orders.size(), 3);
  loop->Watch(Seconds(6));
  EXPECT_THAT(orders.back(), In(5));
}

TEST_F(LoopControllerTest, ADeviceThatUpdatesInPlaceIsGivenUpLateAndPausesTheLoop) {
  at_risk.replayable = true;
  Start();
  Finish(1);
  Finish(2);
  loop->Watch(Seconds(3));
  EXPECT_FALSE(loop->halted());
  loop->Watch(Seconds(6));
  loop->Dispatch(Seconds(6));
  EXPECT_TRUE(loop->halted() && !loop->stopping());
  EXPECT_EQ(orders.size(), 3);
  loop->Resume();
  loop->Dispatch(Seconds(7));
  EXPECT_EQ(orders.back().chunk.range, orders.front().chunk.range);
}

TEST_F(LoopControllerTest, WhatCannotBeDoneAgainIsNamedAndEndsTheLoop) {
  Start();
  Fail(1, {.uncertain = {{100000, 100064}}});
  EXPECT_THAT(loop->uncertain(), ElementsAre(Range{100000, 100064}));
  EXPECT_FALSE(loop->Wants(0));
  EXPECT_EQ(orders.size(), 3);
}

TEST_F(LoopControllerTest, OutputsAreLostOnlyWithADeviceThatHasResults) {
  at_risk.outputs = true;
  Start();
  Finish(0);
  Fail(1);
  EXPECT_FALSE(loop->outputs_lost());
  loop->Lose(0, "it left");
  EXPECT_TRUE(loop->outputs_lost());
}

TEST_F(LoopControllerTest, AResultThatComesAfterItsDeviceWasDroppedIsLostWithIt) {
  at_risk.outputs = true;
  loop.emplace(LoopState{.range = {0, 300000}, .devices = {{.max_queued = 2}, {}}},
               DynamicPolicy(1000).Make(), LoopRules{}, *this);
  loop->Dispatch({});
  ASSERT_THAT(orders[2], In(0));
  Fail(2);
  EXPECT_FALSE(loop->outputs_lost());
  Finish(0);
  EXPECT_TRUE(loop->outputs_lost());
}

TEST_F(LoopControllerTest, PinaGoesOnAfterASampleOfWhichItDidNotSeeAll) {
  loop.emplace(LoopState{.range = {0, 300000}, .resident = true, .devices = {{}, {}}},
               PinaPolicy().Make(), LoopRules{}, *this);
  loop->Dispatch({});
  ASSERT_TRUE(loop->Claim(0, Front(orders[0].chunk.range, 1), {}));
  Fail(0, {});
  for (size_t i = 1; i < orders.size(); ++i) Finish(i, Seconds(static_cast<double>(i)));
  EXPECT_EQ(loop->indices_done(), 300000);
}

TEST_F(LoopControllerTest, WorkThatArrivesIsHandedOutAndNothingElse) {
  Start({.work_arrives = true});
  EXPECT_THAT(orders, IsEmpty());
  loop->AddWork({120000, 130000});
  loop->Dispatch({});
  ASSERT_THAT(orders, ElementsAre(In(1)));
  EXPECT_EQ(orders[0].chunk.range, (Range{120000, 130000}));
}

}  // namespace
}  // namespace clutil::detail
