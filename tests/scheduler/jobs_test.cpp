#include <gmock/gmock.h>

#include <deque>

#include "scheduler/jobs/arbiter.hpp"
#include "scheduler/jobs/pacer.hpp"
#include "scheduler/jobs/planner.hpp"
#include "scheduler/rng.hpp"

namespace clutil::detail {
namespace {

using namespace std::chrono_literals;

/// One device in virtual time, and clients that always have a chunk for it.
class ArbiterTest : public testing::Test {
 protected:
  struct User {
    Account account;
    Seconds chunk;
    Flow flow{&account};
  };

  User& Join(double weight, Seconds chunk, size_t priority = 1) {
    User& user = users.emplace_back();
    user.account = {weight, priority};
    user.chunk = chunk;
    arbiter.Open(user.account);
    Resume(user);
    return user;
  }
  void Resume(User& user) {
    arbiter.Join(user.flow, now);
    user.flow.places[0].waiting = true;
  }

  void Run(Seconds length) {
    for (User& user : users) user.account.used = {};
    for (const Seconds end = now + length; now < end;) {
      Flow& flow = *arbiter.Due(0, now);
      const Seconds chunk =
          std::ranges::find(users, &flow, [](User& user) { return &user.flow; })->chunk;
      ++flow.places[0].turns;
      arbiter.Charge(flow, 0, chunk / 2);  // a poor prediction must not matter
      now += chunk;
      arbiter.Settle(flow, 0, chunk / 2, chunk);
    }
  }

  Arbiter arbiter{{false}};
  std::deque<User> users;
  Seconds now{};
};

TEST_F(ArbiterTest, SharesTimeByWeightWhateverTheChunks) {
  const User& one = Join(1, 9ms);
  const User& two = Join(2, 1ms);
  const User& five = Join(5, 4ms);
  Run(8s);
  EXPECT_NEAR(one.account.used.count(), 1, 0.02);
  EXPECT_NEAR(two.account.used.count(), 2, 0.02);
  EXPECT_NEAR(five.account.used.count(), 5, 0.02);
}

TEST_F(ArbiterTest, AnIdleShareGoesToOthersForGoodButAShortGapIsMadeUp) {
  for (const auto& [gap, expected] : {std::pair{Seconds(5), 0.5}, {Seconds(0.04), 0.52}}) {
    User& sleeper = Join(1, 1ms);
    User& other = Join(1, 1ms);
    arbiter.Leave(sleeper.flow, now);
    Run(gap);
    EXPECT_GE(other.account.used, gap - 1us);
    Resume(sleeper);
    Run(1s);
    EXPECT_NEAR(sleeper.account.used.count(), expected, 0.003);
    for (User* user : {&sleeper, &other}) arbiter.Leave(user->flow, now);
  }
}

TEST_F(ArbiterTest, AHigherPriorityGoesFirstAndStarvesNobody) {
  const User& low = Join(1000, 2ms, 0);
  const User& high = Join(1, 2ms, 2);
  Run(20ms);
  EXPECT_EQ(low.account.used, Seconds::zero());
  Run(17s);
  EXPECT_NEAR(low.account.used.count(), 1, 0.02);
  EXPECT_NEAR(high.account.used.count(), 16, 0.02);
}

TEST_F(ArbiterTest, AnUrgentLoopNeedNotWaitForRoom) {
  User& batch = Join(1, 1ms);
  const User& peer = Join(1, 1ms);
  batch.flow.places[0] = {.turns = 2};
  EXPECT_FALSE(arbiter.IsNext(peer.flow, 0, now));
  EXPECT_TRUE(arbiter.IsNext(Join(1, 1ms, 2).flow, 0, now));
}

TEST_F(ArbiterTest, ChunksAreShortWhileAnUrgentClientIsActive) {
  const User& batch = Join(1, 1ms);
  const Seconds alone = arbiter.LongestChunk(batch.flow, now);
  User& urgent = Join(1, 1ms, 2);
  arbiter.Leave(urgent.flow, now);
  EXPECT_LE(arbiter.LongestChunk(batch.flow, now + 500ms), alone / 10);
  EXPECT_EQ(arbiter.LongestChunk(batch.flow, now + 2s), alone);
}

/// A client that submits a job of so much `work` whenever the last has ended, beside others.
struct PacedClient {
  Pacer pacer{20ms, 1};
  Seconds now{};

  double Rate(Seconds work, double other_weights, int jobs = 200) {
    const Seconds start = now;
    for (int job = 0; job < jobs; ++job) {
      const Seconds started = pacer.NextSlot(now);
      now = started + work * (1 + other_weights / pacer.weight());
      pacer.Finished(started, now);
    }
    return jobs / (now - start).count();
  }
};

TEST(Pacer, ASlotThatWasNotUsedDelaysNobody) {
  Pacer pacer(1s, 1);
  pacer.NextSlot({});
  for (int job = 0; job < 10; ++job) {
    EXPECT_EQ(pacer.NextSlot({}), 1s);
    pacer.ReturnSlot();
  }
}

TEST(Pacer, HoldsTheRateWithJustEnoughWeightAsTheLoadChanges) {
  PacedClient client;
  for (const double others : {4, 8, 2}) {
    EXPECT_NEAR(client.Rate(7ms, others), 50, 1);
    EXPECT_NEAR(client.pacer.weight(), others, 0.1 * others);
    EXPECT_FALSE(client.pacer.unreachable());
  }
}

TEST(Pacer, APauseIsNotMadeUpForAndIsNoFailure) {
  PacedClient client;
  client.Rate(1ms, 1);
  client.now += 10s;
  EXPECT_NEAR(client.Rate(1ms, 1, 10), 55, 5);
  EXPECT_FALSE(client.pacer.unreachable());
}

TEST(Pacer, SaysWhenJobsTakeTooLong) {
  PacedClient client;
  client.Rate(25ms, 1);
  EXPECT_TRUE(client.pacer.unreachable());
  EXPECT_NEAR(client.pacer.rate(), 40, 1);
}

PendingTask OnOne(double first, double second, std::vector<size_t> after = {}) {
  return {.costs = {{Seconds(first)}, {Seconds(second)}},
          .may_spread = false,
          .after = std::move(after)};
}

double Makespan(std::span<const Booking> plan) {
  return std::ranges::max(plan, {}, &Booking::finish).finish.count();
}

TEST(Planner, ServesTheLongestRemainingPathFirst) {
  const std::vector tasks{OnOne(2, 100), OnOne(1, 100), OnOne(100, 5, {1})};
  const std::vector<Booking> plan = PlanTasks(tasks, 2);
  EXPECT_LT(plan[1].start, plan[0].start);
  EXPECT_NEAR(Makespan(plan), 6, 0.01);
}

TEST(Planner, KeepsEachDeviceForTheWorkThatSuitsIt) {
  std::vector tasks(8, OnOne(1.1, 3));
  tasks.resize(16, OnOne(3, 1));
  EXPECT_NEAR(Makespan(PlanTasks(tasks, 2)), 8.8, 0.01);
}

TEST(Planner, CountsTheMovingOfData) {
  for (const double moving : {0.1, 5.0}) {
    std::vector tasks{OnOne(9, 1), OnOne(1, 2, {0})};
    tasks[1].source = 0;
    tasks[1].costs[1].moving = Seconds(moving);
    EXPECT_EQ(PlanTasks(tasks, 2)[1].place, moving < 1 ? 0 : 1);
  }
}

TEST(Planner, SpreadsALoopThatIsAlone) {
  std::vector tasks{OnOne(3, 6)};
  tasks[0].may_spread = true;
  const std::vector<Booking> plan = PlanTasks(tasks, 2);
  EXPECT_EQ(plan[0].place, kOnAllDevices);
  EXPECT_NEAR(Makespan(plan), 2, 0.01);
}

TEST(Planner, RandomPlansKeepEveryEdgeAndBookNoDeviceTwice) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Rng rng(seed);
    std::vector<PendingTask> tasks;
    for (size_t i = 0; i < 200; ++i) {
      PendingTask& task =
          tasks.emplace_back(OnOne(rng.LogBetween(1e-3, 1), rng.LogBetween(1e-3, 1)));
      task.may_spread = rng.Chance(0.3);
      task.waited = Seconds(rng.Between(0, 1));
      if (rng.Chance(0.1)) task.costs.clear();
      while (i > 0 && rng.Chance(0.6)) task.after.push_back(rng.Below(i));
    }
    const std::vector<Booking> plan = PlanTasks(tasks, 2);
    for (size_t i = 0; i < plan.size(); ++i) {
      for (const size_t earlier : tasks[i].after) ASSERT_GE(plan[i].start, plan[earlier].finish);
      for (size_t j = 0; j < i && plan[i].place < 2; ++j) {
        const bool apart = plan[i].start >= plan[j].finish || plan[j].start >= plan[i].finish;
        ASSERT_TRUE(apart || plan[i].place != plan[j].place) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace clutil::detail
