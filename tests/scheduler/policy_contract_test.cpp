#include <gmock/gmock.h>

#include <deque>
#include <limits>

#include "scheduler/built_in_policies.hpp"
#include "scheduler/model_json.hpp"
#include "scheduler/rng.hpp"
#include "scheduler/scheduler.hpp"

namespace clutil::detail {
namespace {

LoopState RandomLoop(Rng& rng) {
  const auto size = static_cast<uint64_t>(rng.LogBetween(1, rng.Chance(0.3) ? 1.8e19 : 1e7));
  const uint64_t begin =
      rng.Chance(0.2) ? std::numeric_limits<uint64_t>::max() - size : rng.Below(99);
  LoopState loop{.range = {begin, begin + size},
                 .grain = rng.Chance(0.5) ? 64 : 1 + rng.Below(7),
                 .items_per_index = rng.Chance(0.7) ? 1 : 1 + rng.Below(5000),
                 .watched = rng.Chance(0.2)};
  for (uint64_t count = 1 + rng.Below(8); count > 0; --count) {
    loop.devices.push_back({.name = "device",
                            .is_cpu = rng.Chance(0.3),
                            .shares_memory = rng.Chance(0.5),
                            .divisible = rng.Chance(0.3),
                            .compute_units = static_cast<uint32_t>(1 + rng.Below(100)),
                            .grain = loop.grain * (1 + rng.Below(8)),
                            .max_queued = 1 + rng.Below(4)});
  }
  return loop;
}

/// Runs a loop on devices whose timings are erratic, or missing, and which fail at random.
class ErraticRun {
 public:
  ErraticRun(Scheduler& scheduler, Rng& rng) : scheduler_(scheduler), rng_(rng) {}

  /// The ranges that took effect, in order.
  std::vector<Range> Run() {
    do {
      if (rng_.Chance(0.02)) LoseADevice();
      for (const ChunkRecord& chunk : scheduler_.Assign(now_)) running_.push_back(chunk);
      if (running_.empty()) {
        now_ = scheduler_.wake_time();
      } else {
        FinishOldest();
      }
    } while (!scheduler_.done());
    std::ranges::sort(done_, {}, &Range::begin);
    return done_;
  }

 private:
  void LoseADevice() {
    const auto& devices = scheduler_.loop().devices;
    if (std::ranges::count_if(devices, &DeviceState::usable) == 1) return;
    const size_t lost = rng_.Below(devices.size());
    scheduler_.SetUsable(lost, false);
    std::erase_if(running_, [&](const ChunkRecord& chunk) {
      if (chunk.device == lost) scheduler_.PutBack(chunk);
      return chunk.device == lost;
    });
  }

  void FinishOldest() {
    ChunkRecord chunk = running_.front();
    running_.pop_front();
    const double share = static_cast<double>(chunk.range.size()) /
                         static_cast<double>(scheduler_.loop().range.size());
    const Seconds time(0.05 * share * rng_.LogBetween(0.1, 10));
    if (rng_.Chance(0.95)) chunk.kernel = {now_, now_ + time, time};
    if (rng_.Chance(0.3)) chunk.upload = {now_, now_ + time, time};
    chunk.finished = now_ += time + Seconds(1e-5);
    scheduler_.Finish(chunk);
    done_.push_back(chunk.range);
  }

  Scheduler& scheduler_;
  Rng& rng_;
  Seconds now_{};
  std::deque<ChunkRecord> running_;
  std::vector<Range> done_;
};

void ExpectTiling(const LoopState& loop, const std::vector<Range>& ranges) {
  uint64_t next = loop.range.begin;
  for (const Range range : ranges) {
    ASSERT_EQ(range.begin, next);
    ASSERT_EQ((range.begin - loop.range.begin) % loop.grain, 0);
    ASSERT_FALSE(range.empty());
    next = range.end;
  }
  EXPECT_EQ(next, loop.range.end);
  EXPECT_LT(ranges.size(), 5000);
}

class AnyBuiltInPolicy : public ::testing::TestWithParam<size_t> {};

TEST_P(AnyBuiltInPolicy, RunsEveryIndexOnceWhateverTheLoopAndTheDevicesDo) {
  LoopModel model;  // Each loop inherits it from an unrelated one.
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    const LoopState loop = RandomLoop(rng);
    Scheduler scheduler(loop, BuiltInPolicies()[GetParam()].Make(),
                        {seed % 2 == 0 ? nullptr : &model});
    ExpectTiling(loop, ErraticRun(scheduler, rng).Run());
    if (const auto learned = scheduler.Learned()) model = ReadModel(WriteModel(*learned));
  }
}

INSTANTIATE_TEST_SUITE_P(Policies, AnyBuiltInPolicy,
                         ::testing::Range<size_t>(0, BuiltInPolicies().size()),
                         [](const auto& test) { return BuiltInPolicies()[test.param].name(); });

}  // namespace
}  // namespace clutil::detail
