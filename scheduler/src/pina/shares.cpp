#include "scheduler/src/pina/shares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scheduler/src/regions.hpp"

namespace clutil::detail {
namespace {

/// What a loop on several devices pays for waking their threads and hearing from them.
constexpr Seconds kHandOff{0.1e-3};

uint64_t Size(std::span<const Range> ranges) {
  return std::transform_reduce(ranges.begin(), ranges.end(), uint64_t{0}, std::plus{},
                               [](Range range) { return range.size(); });
}

/// The time of one index whose `Array` data is in place. Other arrays still stream.
Seconds Pace(const LoopState& loop, size_t device, const DeviceModel& model) {
  const auto items = static_cast<double>(loop.items_per_index);
  return (model.kernel + model.upload) * items / loop.devices[device].spare;
}

/// The indices of each device if all that gain by it end together.
std::vector<double> Sizes(const LoopState& loop, std::span<const DeviceModel> models,
                          std::vector<size_t> devices) {
  const auto all = static_cast<double>(loop.range.size());
  const auto alone = [&](size_t d) { return models[d].latency + Pace(loop, d, models[d]) * all; };
  const size_t best = *std::ranges::min_element(devices, {}, alone);
  std::vector<double> sizes(models.size());

  while (devices.size() > 1) {
    double rate = 0;
    double lost = 0;
    for (const size_t d : devices) {
      rate += 1 / Pace(loop, d, models[d]).count();
      lost += models[d].latency / Pace(loop, d, models[d]);
    }
    const Seconds finish((all + lost) / rate);
    if (finish + kHandOff >= alone(best)) break;
    const auto size = [&](size_t d) {
      return (finish - models[d].latency) / Pace(loop, d, models[d]);
    };
    const auto least = std::ranges::min_element(devices, {}, size);
    if (size(*least) >= static_cast<double>(loop.grain)) {
      for (const size_t d : devices) sizes[d] = size(d);
      return sizes;
    }
    devices.erase(least);
  }
  sizes[best] = all;
  return sizes;
}

/// Where a device belongs in the order: at the largest part of its home, or else after all others.
std::pair<uint64_t, Seconds> Rank(const DeviceState& device, const DeviceModel& model) {
  const auto largest = std::ranges::max_element(device.home, {}, &Range::size);
  return {largest == device.home.end() ? UINT64_MAX : largest->begin, model.kernel};
}

}  // namespace

uint64_t Common(std::span<const Range> these, std::span<const Range> those) {
  uint64_t count = 0;
  for (const Range a : these) {
    for (const Range b : those) count += Overlap(a, b).size();
  }
  return count;
}

Shares BalancedShares(const LoopState& loop, std::span<const DeviceModel> models) {
  std::vector<size_t> devices;
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    if (loop.devices[d].usable && models[d].measured()) devices.push_back(d);
  }
  Shares shares(loop.devices.size());
  if (devices.empty()) return shares;
  const std::vector<double> sizes = Sizes(loop, models, devices);
  std::erase_if(devices, [&](size_t d) { return sizes[d] == 0; });
  std::ranges::sort(devices, {},
                    [&](size_t d) { return std::pair(Rank(loop.devices[d], models[d]), d); });

  double covered = 0;
  uint64_t begin = loop.range.begin;
  for (const size_t d : devices) {
    covered += sizes[d];
    const double grains = std::round(covered / static_cast<double>(loop.grain));
    const uint64_t end =
        d == devices.back()
            ? loop.range.end
            : std::min(loop.range.end,
                       loop.range.begin + static_cast<uint64_t>(grains) * loop.grain);
    if (begin < end) shares[d].push_back({begin, end});
    begin = end;
  }
  return shares;
}

Shares HomeShares(const LoopState& loop, std::span<const DeviceModel> models) {
  Shares shares(loop.devices.size());
  uint64_t covered = 0;
  for (size_t d = 0; d < shares.size(); ++d) {
    if (loop.devices[d].usable && models[d].measured()) shares[d] = loop.devices[d].home;
    covered += Size(shares[d]);
  }
  return covered == loop.range.size() ? shares : Shares();
}

Seconds SettledTime(const LoopState& loop, std::span<const DeviceModel> models,
                    const Shares& shares) {
  Seconds longest{};
  size_t busy = 0;
  for (size_t d = 0; d < shares.size(); ++d) {
    busy += shares[d].empty() ? 0 : 1;
    longest =
        std::max(longest, models[d].latency * static_cast<double>(shares[d].size()) +
                              Pace(loop, d, models[d]) * static_cast<double>(Size(shares[d])));
  }
  return busy > 1 ? longest + kHandOff : longest;
}

// Data goes down one link and then up another.
Seconds MovingTime(const LoopState& loop, std::span<const DeviceModel> models,
                   const Shares& shares) {
  Seconds down{};
  Seconds up{};
  for (size_t d = 0; d < shares.size(); ++d) {
    const std::vector<Range>& home = loop.devices[d].home;
    const uint64_t staying = Common(shares[d], home);
    const Seconds each = models[d].moving * static_cast<double>(loop.items_per_index);
    down = std::max(down, each * static_cast<double>(Size(home) - staying));
    up = std::max(up, each * static_cast<double>(Size(shares[d]) - staying));
  }
  return down + up;
}

}  // namespace clutil::detail
