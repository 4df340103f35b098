#include "scheduler/pina/shares.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "scheduler/split.hpp"

namespace clutil::detail {
namespace {

/// Shares are cut where the devices launch best if that moves a border by less than this part of
/// the loop.
constexpr uint64_t kFinestCut = 128;

double PartOf(const LoopState& loop, uint64_t indices) {
  return static_cast<double>(indices) / static_cast<double>(loop.range.size());
}

/// The fraction of the loop for each device, if all that gain by one end together.
std::vector<double> Parts(std::span<const ShareCost> costs, std::vector<size_t> devices,
                          double smallest, Seconds hand_off) {
  const size_t best = BestAlone(costs);
  std::vector<double> parts(costs.size());
  while (devices.size() > 1) {
    double rate = 0;
    double lost = 0;
    for (const size_t d : devices) {
      rate += 1 / costs[d].whole.count();
      lost += costs[d].fixed / costs[d].whole;
    }
    const Seconds finish((1 + lost) / rate);
    if (finish + hand_off >= costs[best].Of(1)) break;
    const auto part = [&](size_t d) { return (finish - costs[d].fixed) / costs[d].whole; };
    // A device that is too wide ends late, which is worse than the others taking its part over.
    const auto gain = [&](size_t d) {
      const Seconds without(part(d) / (rate - 1 / costs[d].whole.count()));
      return part(d) < smallest ? Seconds(part(d) - 1) : finish + without - costs[d].Of(part(d));
    };
    const auto least = std::ranges::min_element(devices, {}, gain);
    if (gain(*least) > Seconds::zero()) {
      for (const size_t d : devices) parts[d] = part(d);
      return parts;
    }
    devices.erase(least);
  }
  parts[best] = 1;
  return parts;
}

/// Where a device belongs in the order: at the largest part of its home, or else after all others.
uint64_t Rank(const DeviceState& device) {
  const auto largest = std::ranges::max_element(device.home, {}, &Range::size);
  return largest == device.home.end() ? UINT64_MAX : largest->begin;
}

uint64_t CuttingGrain(const LoopState& loop) {
  uint64_t grain = loop.grain;
  for (const DeviceState& device : loop.devices) {
    const uint64_t common = std::lcm(grain, device.grain);
    if (common <= loop.range.size() / kFinestCut) grain = common;
  }
  return grain;
}

}  // namespace

ShareCost CostOf(const LoopState& loop, size_t device, const DeviceModel& model) {
  const DeviceState& state = loop.devices[device];
  if (!state.usable || !model.measured()) return {};
  const double items = Items(loop, loop.range.size());
  return {.fixed = model.setup + model.latency,
          .whole = (model.upload + model.kernel + model.download) * items / state.spare,
          .kernel = model.kernel * items,
          .least = model.kernel * model.width,
          .moving = model.moving * items};
}

std::vector<ShareCost> CostsOf(const LoopState& loop, const LoopModel& model) {
  std::vector<ShareCost> costs(loop.devices.size());
  for (size_t d = 0; d < costs.size(); ++d) costs[d] = CostOf(loop, d, model.devices[d]);
  return costs;
}

size_t BestAlone(std::span<const ShareCost> costs) {
  const auto alone = [](const ShareCost& cost) {
    return cost.able() ? cost.Of(1) : Seconds::max();
  };
  return static_cast<size_t>(std::ranges::min_element(costs, {}, alone) - costs.begin());
}

Shares BalancedShares(const LoopState& loop, std::span<const ShareCost> costs, Seconds hand_off) {
  std::vector<size_t> devices;
  for (size_t d = 0; d < costs.size(); ++d) {
    if (costs[d].able()) devices.push_back(d);
  }
  Shares shares(costs.size());
  if (devices.empty()) return shares;
  const std::vector<double> parts = Parts(costs, devices, PartOf(loop, loop.grain), hand_off);
  std::ranges::sort(devices, {}, [&](size_t d) { return std::pair(Rank(loop.devices[d]), d); });
  std::vector<double> weights(devices.size());
  std::ranges::transform(devices, weights.begin(), [&](size_t d) { return parts[d]; });
  const std::vector<Range> ranges = SplitInProportion(loop, std::move(weights), CuttingGrain(loop));
  for (size_t i = 0; i < devices.size(); ++i) shares[devices[i]] = SetOf(ranges[i]);
  return shares;
}

size_t CountBusy(const Shares& shares) {
  return shares.size() - static_cast<size_t>(std::ranges::count(shares, RangeSet()));
}

Seconds TimeOf(const LoopState& loop, std::span<const ShareCost> costs, const Shares& shares) {
  Seconds longest{};
  for (size_t d = 0; d < shares.size(); ++d) {
    Seconds time{};
    for (const Range part : shares[d]) time += costs[d].Of(PartOf(loop, part.size()));
    longest = std::max(longest, time);
  }
  return longest;
}

}  // namespace clutil::detail
