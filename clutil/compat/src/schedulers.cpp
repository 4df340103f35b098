#include "compat/schedulers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "clutil/compat/errors.hpp"
#include "compat/globals.hpp"
#include "scheduler/rounding.hpp"

double clUtilGetTime() {
  return clutil::Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

clUtil::StaticScheduler::StaticScheduler(size_t chunks) : InOrder(chunks) {
  if (chunks == 0) throw clUtilException("a StaticScheduler needs at least one chunk");
}

clUtil::PINAScheduler::PINAScheduler(const char* name, size_t /*samples*/)
    : InOrder(0), name_(name != nullptr ? name : "") {
  if (name_.empty()) throw clUtilException("a PINAScheduler needs a name for its model");
}

bool clUtil::PINAScheduler::DidAutotune() { return clutil::compat::TheGlobals().autotuned; }

namespace clutil::compat {
namespace {

using clUtil::Utility::IndexRange;

class SchedulerPolicy final : public Policy {
 public:
  SchedulerPolicy(clUtil::IScheduler& scheduler, size_t first, CallScheduler call)
      : scheduler_(scheduler), first_(first), call_(std::move(call)) {}

  Decision Next(const LoopState& loop, size_t device) override {
    std::optional<IndexRange> work;
    call_([&] {
      if (scheduler_.workRemains(groups_[device])) {
        work = scheduler_.getWork(groups_[device]);
      } else if (Abandoned(loop)) {
        throw clUtilException(
            fmt::format("the scheduler has no more work, but indices {} to {} have not run",
                        first_ + loop.free[0].begin, first_ + loop.free[0].end - 1));
      }
    });
    return work ? Decision{Checked(*work, loop)} : Decision{};
  }

  void Observe(const LoopState& loop, const ChunkRecord& chunk) override {
    const double start = clUtilGetTime() - loop.now.count();
    const clUtil::Utility::DeviceStatus status{
        .Time1 = start + chunk.kernel.begin.count(),
        .Time2 = start + chunk.kernel.end.count(),
        .Range = {first_ + chunk.range.begin, first_ + chunk.range.end - 1},
        .DeviceID = chunk.device};
    call_([&] { scheduler_.updateModel(status); });
  }

 private:
  bool Abandoned(const LoopState& loop) const {
    return std::ranges::all_of(loop.devices,
                               [](const DeviceState& device) { return device.queued.empty(); }) &&
           std::ranges::none_of(groups_,
                                [&](size_t group) { return scheduler_.workRemains(group); });
  }

  // A last chunk may reach past the loop's end.
  Range Checked(IndexRange work, const LoopState& loop) const {
    const Range range{work.Start - first_, std::min(work.End - first_, loop.range.end - 1) + 1};
    const auto holds = [&](Range region) {
      return region.begin <= range.begin && range.end <= region.end;
    };
    if (work.Start <= work.End && !range.empty() && std::ranges::any_of(loop.free, holds))
      return range;
    throw clUtilException(fmt::format(
        "the scheduler chose indices {} to {}, which are not in the loop or were handed out before",
        work.Start, work.End));
  }

  clUtil::IScheduler& scheduler_;
  size_t first_;
  CallScheduler call_;
  std::vector<size_t> groups_ = Fetched().groups;
};

}  // namespace

AnyPolicy PolicyOver(clUtil::IScheduler& scheduler, size_t first, CallScheduler call,
                     std::string name) {
  return {SchedulerPolicy(scheduler, first, std::move(call)), std::move(name)};
}

void InOrder::setRange(IndexRange& range) {
  IScheduler::setRange(range);
  left_ = range.End < range.Start ? 0 : range.End - range.Start + 1;
  chunks_left_ = chunks_;
}

IndexRange InOrder::getWork(size_t /*group*/) {
  if (left_ == 0) throw clUtilException("getWork was called, but no work remains");
  const size_t parts = chunks_ > 0 ? chunks_left_-- : 2 * Fetched().devices.size();
  const size_t start = mEnd + 1 - left_;
  left_ -= detail::DivideRoundingUp(left_, parts);
  return {start, mEnd - left_};
}

}  // namespace clutil::compat
