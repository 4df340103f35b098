#include "support/loop_test.hpp"

#include <stdexcept>
#include <thread>

namespace clutil::test {
namespace {

// Gives everything to the last device, from the end of the loop backwards.
class Backwards : public Policy {
 public:
  explicit Backwards(std::vector<ChunkRecord>* seen) : seen_(seen) {}

  Decision Next(const LoopState& loop, size_t device) override {
    if (device + 1 != loop.devices.size()) return {};
    const Range region = loop.free.back();
    return {{region.end - std::min<uint64_t>(region.size(), 4096), region.end}};
  }
  void Observe(const LoopState& /*loop*/, const ChunkRecord& chunk) override {
    seen_->push_back(chunk);
  }

 private:
  std::vector<ChunkRecord>* seen_;
};

class Answers : public Policy {
 public:
  explicit Answers(std::function<Decision(const LoopState&)> answer) : answer_(std::move(answer)) {}
  Decision Next(const LoopState& loop, size_t /*device*/) override { return answer_(loop); }

 private:
  std::function<Decision(const LoopState&)> answer_;
};

class ControlTest : public LoopTest {
 protected:
  Report Run(const Loop& loop) { return ParallelFor(loop, add, 1, InOut(y)); }

  Kernel add = Plain("add");
  Ints y = Ints(65536);
};

TEST_F(ControlTest, EveryNamedPolicyRunsEveryIndexOnce) {
  int runs = 0;
  for (const char* name : {"pina", "static", "dynamic", "guided", "factoring", "egs"}) {
    EXPECT_EQ(Run(Loop(y.size()).Schedule(name)).policy, name);
    EXPECT_THAT(y, Each(++runs));
  }
}

TEST_F(ControlTest, AUsersPolicyDecidesAndSeesOrderlyMeasurements) {
  std::vector<ChunkRecord> seen;
  const Report report = Run(Loop(y.size()).Schedule({Backwards(&seen), "backwards"}));
  EXPECT_THAT(y, Each(1));
  EXPECT_EQ(report.policy, "backwards");
  EXPECT_EQ(report.devices.back().items, y.size());
  ASSERT_EQ(seen.size(), 16);
  EXPECT_EQ(seen.front().range, (Range{61440, 65536}));
  for (const ChunkRecord& chunk : seen) {
    EXPECT_LE(chunk.assigned, chunk.kernel.begin);
    EXPECT_LE(chunk.kernel.begin, chunk.kernel.end);
    EXPECT_LE(chunk.assigned, chunk.finished);
  }
}

TEST_F(ControlTest, APolicyIsAskedAgainWhenItWishes) {
  const Answers later([](const LoopState& loop) {
    const Seconds start(0.01);
    return loop.now < start ? Decision{.ask_again = start} : Decision{loop.free.front()};
  });
  Run(Loop(y.size()).Schedule(later));
  EXPECT_THAT(y, Each(1));
}

TEST_F(ControlTest, APolicyMayNarrowACpuToFewerComputeUnits) {
  const Answers narrow([](const LoopState& loop) {
    const uint64_t begin = loop.free.front().begin;
    return Decision{.range = {begin, begin + 4096}, .compute_units = begin / 8192 % 3 ? 1U : 0U};
  });
  Run(Loop(y.size()).Schedule(narrow));
  EXPECT_THAT(y, Each(1));
}

TEST_F(ControlTest, APolicyThatStallsOrThrowsEndsTheLoop) {
  const Answers never([](const LoopState&) { return Decision{}; });
  const Answers throws([](const LoopState&) -> Decision { throw std::domain_error("mine"); });
  EXPECT_THAT([&] { Run(Loop(y.size()).Schedule(never)); }, Refuses("policy custom"));
  EXPECT_THROW(Run(Loop(y.size()).Schedule(throws)), std::domain_error);
  EXPECT_THAT(y, Each(0));
}

TEST_F(ControlTest, ProgressRisesToTheTotalOnTheCallingThread) {
  uint64_t done = 0;
  const std::thread::id caller = std::this_thread::get_id();
  Run(Chopped(y.size()).OnProgress([&](Progress progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_GT(progress.done, std::exchange(done, progress.done));
    EXPECT_EQ(progress.total, y.size());
  }));
  EXPECT_EQ(done, y.size());
}

TEST_F(ControlTest, WhatProgressThrowsEndsTheLoopAndLeavesTheRuntimeUsable) {
  EXPECT_THROW(Run(Chopped(y.size()).OnProgress([](Progress) { throw std::domain_error("mine"); })),
               std::domain_error);
  std::ranges::fill(y, 0);
  Run(y.size());
  EXPECT_THAT(y, Each(1));
}

TEST_F(ControlTest, ACancelledLoopReportsExactlyWhatItLeftUndone) {
  std::stop_source stop;
  const Answers stops_halfway([&](const LoopState& loop) {
    if (loop.remaining <= 32768 && loop.devices[0].queued.empty()) stop.request_stop();
    const uint64_t begin = loop.free.front().begin;
    return loop.remaining <= 32768 ? Decision{.ask_again = loop.now + Seconds(1e-3)}
                                   : Decision{{begin, begin + 1024}};
  });
  const Report report = Run(Loop(y.size()).Schedule(stops_halfway).StopOn(stop.get_token()));
  ASSERT_TRUE(report.cancelled());
  Ints expected(y.size(), 1);
  for (const Range range : report.unfinished) std::fill_n(&expected[range.begin], range.size(), 0);
  EXPECT_EQ(y, expected);
  EXPECT_EQ(Total(report, &DeviceReport::items), std::ranges::count(y, 1));
}

TEST_F(ControlTest, ALoopThatIsCancelledBeforehandRunsNothing) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(Run(Loop(100).StopOn(stop.get_token())).unfinished, ElementsAre(Range{0, 100}));
  EXPECT_THAT(y, Each(0));
}

TEST_F(ControlTest, ManyThreadsMayRunLoopsOnOneInputAtOnce) {
  const Kernel copy = Plain("copy");
  const Ints x = Iota(20000);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int repeat = 0; repeat < 10; ++repeat) {
        Ints mine(x.size());
        ParallelFor(Chopped(x.size(), 4096), copy, In(x), Out(mine));
        EXPECT_EQ(mine, x);
      }
    });
  }
}

TEST_F(ControlTest, HundredsOfShortCallsFollowTheirScalarsAndArrays) {
  const Kernel add = Plain("add");
  const Kernel neighbours = Plain("neighbours");
  constexpr int kSize = 1 << 12;
  std::array<Ints, 2> fields{Iota(kSize), Ints(kSize)};
  Ints expected = fields[0];
  for (int step = 0; step < 300 && !HasFailure(); ++step) {
    Ints& before = fields[step % 2 == 0 ? 0 : 1];
    Ints& after = fields[step % 2 == 0 ? 1 : 0];
    ParallelFor(kSize, add, step % 7, before);
    const Report report = ParallelFor(kSize, neighbours, before, after, kSize);
    EXPECT_EQ(Total(report, &DeviceReport::items), kSize);
    const Ints old = expected;
    const auto at = [&](size_t i) { return i < kSize ? old[i] + step % 7 : 0; };
    for (size_t i = 0; i < kSize; ++i) expected[i] = at(i - 2) + at(i + 1);
    EXPECT_EQ(after, expected);
    for (size_t i = 0; i < kSize; ++i) after[i] = expected[i] %= 1009;
  }
}

}  // namespace
}  // namespace clutil::test
