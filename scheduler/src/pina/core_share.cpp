#include "scheduler/pina/core_share.hpp"

#include <algorithm>

#include "scheduler/pina/constants.hpp"

namespace clutil::detail {
namespace {

/// A transfer time is the mean of this many chunks: more would prolong every trial.
constexpr int kChunksPerTiming = 3;
/// What a transfer time might at best shrink to. A busy CPU took 35% of an H100's rate.
constexpr double kBestRelief = 0.6;

}  // namespace

CoreShare::CoreShare(std::span<const DeviceModel* const> priors) : links_(priors.size()) {
  for (size_t device = 0; device < priors.size(); ++device) {
    links_[device].transfer = priors[device]->transfer_beside_cpu;
  }
}

bool CoreShare::Observe(const LoopState& loop, const ChunkRecord& chunk) {
  if (loop.devices[chunk.device].is_cpu) {
    if (chunk.assigned <= changed_) since_ = chunk.finished;
    return false;
  }
  const auto holds_old_chunk = [&](const DeviceState& device) {
    return device.is_cpu && !device.queued.empty() && device.queued.front().assigned <= changed_;
  };
  if (std::ranges::any_of(loop.devices, holds_old_chunk)) return false;
  const Stage& stage = chunk.upload.busy > chunk.download.busy ? chunk.upload : chunk.download;
  if (stage.busy == Seconds::zero() || stage.begin < since_) return false;
  Link& link = links_[chunk.device];
  link.busy += stage.busy;
  link.items += static_cast<double>(chunk.range.size()) * static_cast<double>(loop.items_per_index);
  if (++link.chunks < kChunksPerTiming) return false;
  link.transfer[step_] = link.busy / link.items;
  link = {.transfer = link.transfer};
  return step_ > 0 || stage.busy > chunk.kernel.busy;
}

void CoreShare::Forget(Seconds now) {
  std::ranges::fill(links_, Link{});
  since_ = changed_ = now;
}

void CoreShare::Reconsider(const LoopState& loop, std::span<const Seconds> kernels) {
  const size_t best = BestStep(loop, kernels);
  if (best == step_) return;
  step_ = best;
  since_ = changed_ = loop.now;
  for (Link& link : links_) link = {.transfer = link.transfer};
}

size_t CoreShare::BestStep(const LoopState& loop, std::span<const Seconds> kernels) const {
  size_t best = 0;
  // Items a second. A step not yet tried is hoped to bring the best relief, and so gets its trial.
  const auto throughput = [&](size_t step) {
    double total = 0;
    for (size_t device = 0; device < kernels.size(); ++device) {
      if (kernels[device] == Seconds::zero()) continue;
      const auto& transfer = links_[device].transfer;
      const Seconds link =
          transfer[step] > Seconds::zero() ? transfer[step] : transfer[best] * kBestRelief;
      const double share = loop.devices[device].is_cpu ? kCoreShares[step] : 1;
      total += share / std::max(kernels[device], link).count();
    }
    return total;
  };
  const bool divisible = std::ranges::all_of(loop.devices, [](const DeviceState& device) {
    return !device.is_cpu || !device.usable || device.divisible;
  });
  for (size_t step = divisible ? 1 : kCoreShares.size() - 1; step < kCoreShares.size(); ++step) {
    if (throughput(step) <= (1 + kNoise) * throughput(best)) break;
    best = step;
    const auto timed = [&](const Link& link) { return link.transfer[step] > Seconds::zero(); };
    if (std::ranges::none_of(links_, timed)) break;
  }
  return best;
}

}  // namespace clutil::detail
