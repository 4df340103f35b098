#include "scheduler/pina/split_choice.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/priors.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

/// The device with the highest score among the usable ones, the first of equals.
template <class Score>
size_t Best(const LoopState& loop, Score score) {
  const auto rank = [&](size_t device) {
    return std::pair(loop.devices[device].usable, score(device));
  };
  size_t best = 0;
  for (size_t device = 1; device < loop.devices.size(); ++device) {
    if (rank(device) > rank(best)) best = device;
  }
  return best;
}

Shares AllOn(const LoopState& loop, size_t device) {
  Shares shares(loop.devices.size());
  shares[device] = {loop.range};
  return shares;
}

/// All on a device that the loop is too small to fill; one without transfers if there are several.
std::optional<Shares> OnUnfilled(const LoopState& loop) {
  const auto holds = [&](size_t device) {
    // A body, which runs one chunk at a time, may do any amount of work for an index.
    return loop.devices[device].max_queued > 1 &&
           Items(loop, loop.range.size()) <= NominalWidth(loop.devices[device]);
  };
  const size_t best = Best(loop, [&](size_t device) {
    return std::pair(holds(device), loop.devices[device].shares_memory);
  });
  return holds(best) ? std::optional(AllOn(loop, best)) : std::nullopt;
}

bool AllMeasured(const LoopState& loop, const LoopModel& model) {
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    if (loop.devices[d].usable && !model.devices[d].measured()) return false;
  }
  return true;
}

/// How much later the last share would end for the costs that chunks have found along the loop.
Seconds Unevenness(const LoopState& loop, const LoopModel& model, const Shares& shares) {
  const Grid grid(loop);
  Seconds worst{};
  for (size_t d = 0; d < shares.size(); ++d) {
    const DeviceModel& device = model.devices[d];
    if (shares[d].empty() || device.shape.empty()) continue;
    Cells shape;
    std::ranges::copy(device.shape, shape.begin());
    const double dearer = Mean(Interpolate(shape, shape).value, grid.SpanOf(Hull(shares[d])));
    worst = std::max(worst, std::abs(dearer - 1) * device.kernel * Items(loop, Count(shares[d])));
  }
  return worst;
}

}  // namespace

size_t FastestAlone(const LoopState& loop, std::span<const DeviceModel* const> models) {
  const bool probed = std::ranges::all_of(
      loop.devices, [](const DeviceState& device) { return !device.usable || device.speed > 0; });
  const size_t largest = Best(loop, [&](size_t device) {
    return probed ? loop.devices[device].speed : NominalWidth(loop.devices[device]);
  });
  if (!models[largest]->measured()) return largest;
  std::vector<ShareCost> costs(models.size());
  for (size_t d = 0; d < costs.size(); ++d) costs[d] = CostOf(loop, d, *models[d]);
  return BestAlone(costs);
}

Seconds TimeInShares(const LoopState& loop, const LoopModel& model) {
  const std::vector<ShareCost> costs = CostsOf(loop, model);
  return TimeOf(loop, costs, BalancedShares(loop, costs, {}));
}

// A device's three engines then work at once.
Seconds TimeInChunks(const LoopState& loop, const LoopModel& model) {
  if (!AllMeasured(loop, model)) return {};
  double items_per_second = 0;
  Seconds start = Seconds::max();
  Seconds shortest = Seconds::max();
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    const DeviceModel& device = model.devices[d];
    if (!loop.devices[d].usable) continue;
    items_per_second += 1 / std::max({device.kernel, device.upload, device.download}).count();
    start = std::min(start, device.setup + device.latency);
    shortest = std::min(shortest, device.kernel * device.width);
  }
  return start + std::max(shortest, Seconds(Items(loop, loop.range.size()) / items_per_second));
}

std::optional<Shares> ChooseShares(const LoopState& loop, const LoopModel& model) {
  if (loop.watched) return std::nullopt;
  const std::vector<ShareCost> costs = CostsOf(loop, model);
  const size_t best = Best(loop, [&](size_t d) { return d == BestAlone(costs); });
  const bool is_cpu = loop.devices[best].is_cpu;
  const bool lone = std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
  if (is_cpu && lone && loop.longest_chunk == Seconds::max()) return AllOn(loop, best);
  if (!costs[best].able()) return OnUnfilled(loop);

  const Seconds alone = costs[best].Of(1);
  if (alone > loop.longest_chunk || (!is_cpu && alone > kLongestChunk)) return std::nullopt;
  if (is_cpu && lone) return AllOn(loop, best);

  const Seconds to_beat = (1 - kNoise) * alone;
  const Seconds hand_off = model.sharing.typical();
  Shares shares = BalancedShares(loop, costs, hand_off + kNoise * alone);
  Seconds in_shares = alone;
  if (CountBusy(shares) > 1) in_shares = TimeOf(loop, costs, shares) + hand_off;
  const Seconds in_chunks =
      TimeInChunks(loop, model) + std::max(model.balancing.typical(), kReactionTime);
  if (in_chunks >= to_beat) return shares;
  if (in_chunks > kLongestChunk || loop.remaining < loop.range.size()) return std::nullopt;

  // Chunks also follow what changes, so shares have to be clearly better. Until they have been
  // tried, and have then had their borders corrected, they are judged by the loop's shape.
  const bool untried = model.sharing.recent == SplitCost().recent &&
                       model.sharing.rested < kRunsPerRetry * in_chunks;
  if (untried && CountBusy(shares) > 1) in_shares += Unevenness(loop, model, shares);
  return in_shares < (1 - kNoise) * in_chunks ? std::optional(std::move(shares)) : std::nullopt;
}

// It runs all of the loop, which shows just what that takes, unless it is far slower than the best.
std::optional<Shares> RetryShares(const LoopState& loop, const LoopModel& model, size_t due) {
  const std::vector<ShareCost> costs = CostsOf(loop, model);
  const size_t best = BestAlone(costs);
  const Seconds alone = costs[best].Of(1);
  if (loop.watched || !costs[due].able() || alone > std::min(kBriefLoop, loop.longest_chunk))
    return std::nullopt;
  const double part = (2 * alone + kChunkOverhead) / costs[due].whole;
  const uint64_t size = Truncate(part * static_cast<double>(loop.range.size()), loop.range.size());
  const Range own = Front(loop.range, RoundUp(std::max<uint64_t>(size, 1), loop.grain));
  Shares shares(costs.size());
  shares[best] = SetOf({own.end, loop.range.end});
  shares[due] = {own};
  return shares;
}

}  // namespace clutil::detail
