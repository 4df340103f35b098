#include "scheduler/src/pina/one_chunk.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/src/pina/gauge.hpp"
#include "scheduler/src/pina/sizing.hpp"

namespace clutil::detail {
namespace {

/// A split must promise this much, to pay for waking threads and hearing from them.
constexpr Seconds kLeastSplitGain{0.5e-3};
/// And the share of its time that a split loop loses to imperfect balance.
constexpr double kImbalance = 0.02;
/// A kernel shorter than this may be mostly its launch, and so only bounds the cost of an item.
constexpr Seconds kMostlyLaunch{0.2e-3};
/// A run this many times slower than expected is believed only if the next is too.
constexpr double kOutlier = 3.0;

double Items(const LoopState& loop) {
  return static_cast<double>(loop.range.size()) * static_cast<double>(loop.items_per_index);
}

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

size_t FastestMeasured(const LoopState& loop, std::span<const DeviceModel* const> priors) {
  return Best(loop, [&](size_t device) {
    return priors[device]->measured() ? -OneChunkTime(loop, *priors[device]) : Seconds::min();
  });
}

/// The device that the loop is too small to fill; one without transfers if there are several.
std::optional<size_t> Unfilled(const LoopState& loop) {
  const auto holds = [&](size_t device) {
    // A body, which runs one chunk at a time, may do any amount of work for an index.
    return loop.devices[device].max_queued > 1 && Items(loop) <= NominalWidth(loop.devices[device]);
  };
  const size_t best = Best(loop, [&](size_t device) {
    return std::pair(holds(device), loop.devices[device].shares_memory);
  });
  return holds(best) ? std::optional(best) : std::nullopt;
}

/// A lower bound on the time of the loop split over all devices; 0 if one of them is unknown.
Seconds SplitTime(const LoopState& loop, std::span<const DeviceModel* const> priors) {
  double items_per_second = 0;
  Seconds start = Seconds::max();
  Seconds shortest = Seconds::max();
  for (size_t device = 0; device < priors.size(); ++device) {
    const DeviceModel& model = *priors[device];
    if (!loop.devices[device].usable) continue;
    if (!model.measured()) return {};
    items_per_second += 1 / std::max({model.kernel, model.upload, model.download}).count();
    start = std::min(start, model.setup + model.latency);
    shortest = std::min(shortest, model.kernel * model.width);
  }
  return start + std::max(shortest, Seconds(Items(loop) / items_per_second));
}

}  // namespace

Seconds OneChunkTime(const LoopState& loop, const DeviceModel& model) {
  return model.setup + model.latency + (model.upload + model.download) * Items(loop) +
         model.kernel * std::max(Items(loop), model.width);
}

size_t FastestAlone(const LoopState& loop, std::span<const DeviceModel* const> priors) {
  const bool probed = std::ranges::all_of(
      loop.devices, [](const DeviceState& device) { return !device.usable || device.speed > 0; });
  const size_t largest = Best(loop, [&](size_t device) {
    return probed ? loop.devices[device].speed : NominalWidth(loop.devices[device]);
  });
  return priors[largest]->measured() ? FastestMeasured(loop, priors) : largest;
}

std::optional<size_t> OneChunkDevice(const LoopState& loop,
                                     std::span<const DeviceModel* const> priors) {
  if (loop.watched) return std::nullopt;
  const size_t best = FastestMeasured(loop, priors);
  const bool is_cpu = loop.devices[best].is_cpu;
  const bool lone = std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
  if (is_cpu && lone && loop.longest_chunk == Seconds::max()) return best;
  if (!priors[best]->measured()) return Unfilled(loop);

  const Seconds alone = OneChunkTime(loop, *priors[best]);
  if (alone > loop.longest_chunk) return std::nullopt;
  if (is_cpu && lone) return best;
  const bool pays = alone * (1 - kImbalance) > SplitTime(loop, priors) + kLeastSplitGain;
  return pays || (!is_cpu && alone > kLongestChunk) ? std::nullopt : std::optional(best);
}

void LearnFromOneChunk(const LoopState& loop, const ChunkRecord& chunk, DeviceModel& model) {
  const double items = Items(loop);
  const Seconds total = chunk.finished - chunk.assigned;
  const bool outlier = model.measured() ? total > kOutlier * OneChunkTime(loop, model)
                                        : MayBeCompiling(loop.devices[chunk.device], total);
  model.doubted = outlier && !model.doubted;
  if (model.doubted) return;

  const Seconds kernel = std::max(chunk.kernel.busy, kTimerResolution);
  const double launch = std::max(items, model.width);
  // Below its width, if that is not known, a device seems slower than it is.
  const bool only_a_bound = kernel < kMostlyLaunch || items < model.most_width;
  const bool bounded =
      model.measured() && only_a_bound && kernel < kMostlyLaunch + model.kernel * model.most_width;
  if (!model.measured()) model.most_width = items;
  model.kernel = bounded ? std::min(model.kernel, kernel / launch) : kernel / launch;
  model.upload =
      bounded ? std::min(model.upload, chunk.upload.busy / items) : chunk.upload.busy / items;
  model.download =
      bounded ? std::min(model.download, chunk.download.busy / items) : chunk.download.busy / items;
  model.setup = chunk.setup;
  const Seconds rest = total - (OneChunkTime(loop, model) - model.latency);
  model.latency = std::clamp(rest, Seconds{}, std::max(2 * model.latency, kMostlyLaunch));
}

}  // namespace clutil::detail
