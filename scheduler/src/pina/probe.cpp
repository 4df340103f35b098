#include "scheduler/pina/probe.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/shares.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/pina/speed_estimator.hpp"
#include "scheduler/rounding.hpp"
#include "scheduler/split.hpp"

namespace clutil::detail {
namespace {

/// Each chunk is this many times the last. One that then takes half as many times as long has
/// filled its device.
constexpr uint64_t kGrowth = 4;
/// They take at most this part of a device's place, which bounds the data that may move twice.
constexpr uint64_t kAreaDivisor = 8;
/// The others wait meanwhile, so a chunk this long is the last, even if it has not.
constexpr Seconds kLongEnough = kLongestChunk / 10;
/// PoCL compiles for launches with and without an offset.
constexpr int kMostCompiles = 2;

}  // namespace

Probe::Probe(const LoopState& loop, const std::vector<bool>& wanted) : devices_(wanted.size()) {
  std::vector<double> weights;
  weights.reserve(loop.devices.size());
  for (const DeviceState& device : loop.devices) weights.push_back(device.usable ? 1 : 0);
  const std::vector<Range> even = SplitInProportion(loop, std::move(weights), loop.grain);
  for (size_t d = 0; d < devices_.size(); ++d) {
    const RangeSet& home = loop.devices[d].home;
    const Range place = home.empty() ? even[d] : std::ranges::max(home, {}, &Range::size);
    if (!wanted[d] || place.empty()) continue;
    const uint64_t first = RoundUp(FirstChunkSize(loop, d), loop.grain);
    const uint64_t size = std::max(place.size() / kAreaDivisor, first);
    // The ends of the loop stay with the first and the last device, wherever the borders fall.
    const bool backwards = place.end == loop.range.end && place.begin != loop.range.begin;
    const Range area =
        backwards ? Range{place.end - std::min(size, place.size()), place.end} : Front(place, size);
    devices_[d] = {WidenToGrain(loop, area), backwards, first};
  }
}

Range Probe::Next(const LoopState& loop, size_t device) const {
  const Device& own = devices_[device];
  const DeviceState& state = loop.devices[device];
  if (own.size == 0 || !state.usable || !state.queued.empty()) return {};
  const Range free = FirstOverlap(loop.free, own.area);
  if (own.timing.kernel > Seconds::zero() && free.size() < own.size) return {};
  return own.backwards && free.size() > own.size ? Range{free.end - own.size, free.end}
                                                 : Front(free, own.size);
}

void Probe::Observe(const LoopState& loop, const ChunkRecord& chunk) {
  chunks_.push_back(chunk);
  Device& own = devices_[chunk.device];
  const DeviceState& state = loop.devices[chunk.device];
  const Seconds time = std::max(chunk.kernel.busy, kTimerResolution);
  if (MayBeCompiling(state, time - kGrowth * own.timing.total) && own.compiles++ < kMostCompiles)
    return;
  const bool filled = own.timing.total > Seconds::zero() && time > own.timing.total * kGrowth / 2;
  own.size = time > kLongEnough || (filled && time > kReactionTime) ? 0 : own.size * kGrowth;
  const double items = Items(loop, chunk.range.size());
  const bool at_home = !FirstOverlap(state.home, chunk.range).empty();
  own.timing = {time / items, at_home ? Seconds{} : chunk.upload.busy / items, time};
}

bool Probe::Over(const LoopState& loop) const {
  for (size_t d = 0; d < devices_.size(); ++d) {
    const bool running = devices_[d].size > 0 && !loop.devices[d].queued.empty();
    if (running || !Next(loop, d).empty()) return false;
  }
  return true;
}

}  // namespace clutil::detail
