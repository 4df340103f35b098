// The classic policies in which a device with room takes the next indices. They differ only in how
// many it takes.
#include <algorithm>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/fixed_rules.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"

namespace clutil {
namespace detail {
namespace {

/// With this many chunks for each, equal devices finish within about 3% of each other.
constexpr uint64_t kDynamicChunksPerDevice = 32;

/// Shrinking chunks stop at this fraction of the loop, where a launch costs more than it balances.
constexpr uint64_t kFinestDivision = 1024;

uint64_t UsableDevices(const LoopState& loop) {
  return static_cast<uint64_t>(std::ranges::count_if(loop.devices, &DeviceState::usable));
}

/// Makes a size that a policy computed fit for launching.
uint64_t Launchable(const LoopState& loop, size_t device, uint64_t indices) {
  const uint64_t size = loop.range.size();
  if (WantsShortChunks(loop)) indices = std::min(indices, size / kWatchedChunks);
  indices = std::max({indices, size / kFinestDivision, uint64_t{1}});
  const uint64_t grain = loop.devices[device].grain;
  return indices < grain ? indices : indices - indices % grain;
}

class SelfScheduling : public Policy {
 public:
  Decision Next(const LoopState& loop, size_t device) final {
    if (loop.devices[device].queued.size() >= kFixedQueueDepth) return {};
    return {Front(loop.free.front(), Take(loop, device))};
  }

 private:
  /// The number of indices in the device's next chunk.
  virtual uint64_t Take(const LoopState& loop, size_t device) = 0;
};

class Dynamic final : public SelfScheduling {
 public:
  explicit Dynamic(uint64_t indices) : indices_(indices) {}

 private:
  uint64_t Take(const LoopState& loop, size_t device) override {
    if (indices_ != 0) return indices_;
    const uint64_t chunks = kDynamicChunksPerDevice * UsableDevices(loop);
    return Launchable(loop, device, loop.range.size() / chunks);
  }

  uint64_t indices_;
};

class Guided final : public SelfScheduling {
  // Each place in a queue counts as one of the paper's processors.
  uint64_t Take(const LoopState& loop, size_t device) override {
    return Launchable(loop, device, loop.remaining / (kFixedQueueDepth * UsableDevices(loop)));
  }
};

class Factoring final : public SelfScheduling {
  uint64_t Take(const LoopState& loop, size_t device) override {
    if (left_in_round_ == 0) {
      left_in_round_ = UsableDevices(loop);
      indices_ = loop.remaining / 2 / left_in_round_;
    }
    --left_in_round_;
    return Launchable(loop, device, indices_);
  }

  uint64_t left_in_round_ = 0;
  uint64_t indices_ = 0;
};

class Egs final : public SelfScheduling {
  uint64_t Take(const LoopState& loop, size_t device) override {
    double units = 0;
    for (const DeviceState& other : loop.devices) units += other.usable ? other.compute_units : 0;
    const double share = loop.devices[device].compute_units / (units * kFixedQueueDepth);
    return Launchable(loop, device,
                      Truncate(share * static_cast<double>(loop.remaining), loop.remaining));
  }
};

}  // namespace
}  // namespace detail

AnyPolicy DynamicPolicy(uint64_t indices) { return {detail::Dynamic(indices), "dynamic"}; }
AnyPolicy GuidedPolicy() { return {detail::Guided(), "guided"}; }
AnyPolicy FactoringPolicy() { return {detail::Factoring(), "factoring"}; }
AnyPolicy EgsPolicy() { return {detail::Egs(), "egs"}; }

}  // namespace clutil
