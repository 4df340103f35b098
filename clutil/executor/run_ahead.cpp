#include "executor/run_ahead.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/shares.hpp"

namespace clutil::detail {
namespace {

// Calls in a row. The one that then waits costs a thirtieth of the gain.
constexpr int kMostCallsAhead = 30;
// A hand-off is under 1% of a longer share.
constexpr Seconds kLongestShare{0.02};
// Calls that wait after one whose edges were too small to fill their devices.
constexpr int kRestingCalls = 200;

}  // namespace

// A trace has the time of every chunk.
void RunAhead::Consider(const LoopPlan& plan, Protection protection) {
  const auto stays = [](const SlicedArray& array) { return array.resident() && !array.whole(); };
  allowed_ = runtime_.settings.run_ahead && plan.settings.may_run_ahead && !runtime_.tracer &&
             plan.context.repeats != nullptr && protection == Protection::kLogged &&
             std::ranges::all_of(launch_.arrays(), stays);
}

void RunAhead::Decide(const LoopState& loop, Recollection& past) {
  prior_ = past.prior;
  past.ahead = active_ = allowed_ && Gains(loop, past);
  if (std::exchange(allowed_, false) && !active_) AwaitTails();
}

// A settled model is of this runtime, so it has the loop's devices in their order.
bool RunAhead::Gains(const LoopState& loop, const Recollection& past) const {
  if (prior_ == nullptr || !prior_->settled || past.other_scalars ||
      prior_->size_class != SizeClass(launch_.loop().items()))
    return false;
  uint64_t at_home = 0;
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    const DeviceState& device = loop.devices[d];
    const uint64_t share = Count(device.home);
    if (share == 0) continue;
    if (!device.usable || device.shares_memory || device.max_queued == 1 ||
        prior_->devices[d].kernel * Items(loop, share) > kLongestShare)
      return false;
    at_home += share;
  }
  const int calls = past.step->current().ahead;
  return at_home == loop.range.size() && calls >= 0 && calls < kMostCallsAhead;
}

// A device that takes longer is waited for by its lane, which can be given up.
void RunAhead::AwaitTails() const {
  const Deadline until = Stopwatch().Moment(2 * kLongestShare);
  for (const SlicedArray& array : launch_.arrays()) {
    for (size_t d = 0; d < runtime_.devices.size(); ++d) {
      if (runtime_.resources[d]->health().Stuck()) continue;
      for (const TailUse& use : array.resident()->Tails(d)) use.tail->WaitUntil(until);
    }
  }
}

void RunAhead::Collect(const Report& report, Step::Loop& own) const {
  own.ahead = active_ ? own.ahead + 1 : std::min(own.ahead + 1, 0);
  for (size_t d = 0; active_ && d < report.devices.size(); ++d) {
    const DeviceReport& device = report.devices[d];
    const Seconds edges =
        prior_->devices[d].kernel * static_cast<double>(device.items - device.ahead);
    if (device.busy > kJump * edges + kChunkOverhead) own.ahead = -kRestingCalls;
  }
}

}  // namespace clutil::detail
