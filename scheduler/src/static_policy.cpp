#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/fixed_rules.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/split.hpp"

namespace clutil {
namespace detail {
namespace {

void CheckWeights(const std::vector<double>& weights, size_t devices) {
  if (weights.size() != devices) {
    throw PolicyError(
        fmt::format("the static policy has {} weights for {} devices; give one weight per device",
                    weights.size(), devices));
  }
  for (size_t device = 0; device < devices; ++device) {
    if (std::isfinite(weights[device]) && weights[device] >= 0) continue;
    throw PolicyError(fmt::format(
        "the static policy's weight for device {} is {}; weights must be finite and at least 0",
        device, weights[device]));
  }
  if (std::ranges::count(weights, 0.0) == std::ssize(weights)) {
    throw PolicyError("the static policy's weights are all 0; give some device a positive weight");
  }
}

class Static : public Policy {
 public:
  explicit Static(std::vector<double> weights) : weights_(std::move(weights)) {}

  void Start(const LoopState& loop) override {
    if (weights_.empty()) weights_.assign(loop.devices.size(), 1);
    CheckWeights(weights_, loop.devices.size());
    for (size_t device = 0; device < weights_.size(); ++device) {
      if (!loop.devices[device].usable) weights_[device] = 0;
    }
    if (!AnyWeightUsable(loop)) std::ranges::fill(weights_, 1);
    shares_ = SplitInProportion(loop, weights_, loop.grain);
  }

  Decision Next(const LoopState& loop, size_t device) override {
    if (loop.devices[device].queued.size() >= kFixedQueueDepth) return {};
    Range work = FirstOverlap(loop.free, shares_[device]);
    if (work.empty() && (weights_[device] > 0 || !AnyWeightUsable(loop))) work = Orphaned(loop);
    return {Front(
        work, DivideRoundingUp(loop.range.size(), WantsShortChunks(loop) ? kWatchedChunks : 1))};
  }

 private:
  bool AnyWeightUsable(const LoopState& loop) const {
    for (size_t device = 0; device < weights_.size(); ++device) {
      if (loop.devices[device].usable && weights_[device] > 0) return true;
    }
    return false;
  }

  /// Free work in the share of a device that has been left out.
  Range Orphaned(const LoopState& loop) const {
    for (size_t device = 0; device < shares_.size(); ++device) {
      const Range work = FirstOverlap(loop.free, shares_[device]);
      if (!loop.devices[device].usable && !work.empty()) return work;
    }
    return {};
  }

  std::vector<double> weights_;
  std::vector<Range> shares_;
};

class Weighted final : public Static, public RepeatableSplit {
 public:
  using Static::Static;
};

}  // namespace
}  // namespace detail

AnyPolicy StaticPolicy(std::vector<double> weights) {
  if (weights.empty()) return {detail::Static({}), "static"};
  return {detail::Weighted(std::move(weights)), "static"};
}

}  // namespace clutil
