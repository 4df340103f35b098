#include <algorithm>
#include <numeric>

#include "scheduler/src/learning_policy.hpp"
#include "scheduler/src/regions.hpp"

namespace clutil {
namespace detail {
namespace {

/// Sizes chunks by measured throughput.
class Pina final : public LearningPolicy {
 public:
  void Recall(const LoopModel& /*prior*/) override {}
  void Start(const LoopState& loop) override {
    rates_.resize(loop.devices.size());
    sizes_.resize(loop.devices.size());
  }

  Decision Next(const LoopState& loop, size_t device) override {
    const DeviceState& state = loop.devices[device];
    const bool alone = std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
    const bool small = loop.range.size() <= 1024 / loop.items_per_index;
    if ((alone || small) && !loop.watched) return {loop.free.front()};
    if (state.queued.size() >= (rates_[device] == 0 ? 1 : 3)) return {};
    const uint64_t first = state.is_cpu ? 64 : 256 * state.compute_units;
    uint64_t size = DivideRoundingUp(first, loop.items_per_index);
    if (rates_[device] > 0) {
      const double share = rates_[device] / std::accumulate(rates_.begin(), rates_.end(), 0.0);
      const double wanted =
          std::min(share * static_cast<double>(loop.remaining) / 8, 4 * sizes_[device]);
      size = std::max(size, Truncate(wanted, loop.remaining));
    }
    return {Front(loop.free.front(), size)};
  }

  void Observe(const LoopState& /*loop*/, const ChunkRecord& chunk) override {
    sizes_[chunk.device] = static_cast<double>(chunk.range.size());
    rates_[chunk.device] = sizes_[chunk.device] / std::max(chunk.kernel.busy.count(), 1e-6);
  }

  LoopModel Learned(const LoopState& /*loop*/) const override { return {}; }
  std::string WhyUnused(const LoopState& /*loop*/, size_t /*device*/) const override { return {}; }

 private:
  std::vector<double> rates_;
  std::vector<double> sizes_;
};

}  // namespace
}  // namespace detail

AnyPolicy PinaPolicy() { return {detail::Pina(), "pina"}; }

}  // namespace clutil
