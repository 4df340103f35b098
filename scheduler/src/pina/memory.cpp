#include "scheduler/src/pina/memory.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

/// Loops run this many times as long as a retry may take between retries, which so cost under 2%.
constexpr double kRunsPerRetry = 50.0;
/// Waking a device that has long been idle is taken to cost at least this.
constexpr Seconds kLeastRetry{0.01};
/// A retry also disturbs the loop that it is in, by up to this share of its time.
constexpr double kRetryDisturbance = 0.15;

}  // namespace

const DeviceModel& BlankModel() {
  static const DeviceModel blank;
  return blank;
}

std::vector<const DeviceModel*> MatchDevices(const LoopState& loop, const LoopModel* prior) {
  std::vector<const DeviceModel*> matched(loop.devices.size(), &BlankModel());
  if (prior == nullptr) return matched;
  for (size_t device = 0; device < matched.size(); ++device) {
    const auto found = std::ranges::find_if(prior->devices, [&](const DeviceModel& model) {
      return model.name == loop.devices[device].name && std::ranges::count(matched, &model) == 0;
    });
    if (found != prior->devices.end()) matched[device] = &*found;
  }
  return matched;
}

LoopModel CarryOver(const LoopState& loop, std::span<const DeviceModel* const> matched,
                    const LoopModel* prior) {
  LoopModel model;
  model.devices.reserve(matched.size());
  for (size_t device = 0; device < matched.size(); ++device) {
    model.devices.emplace_back(*matched[device]).name = loop.devices[device].name;
  }
  if (prior == nullptr) return model;
  for (const DeviceModel& absent : prior->devices) {
    if (model.devices.size() >= kMostModelDevices) break;
    if (std::ranges::count(matched, &absent) == 0) model.devices.push_back(absent);
  }
  return model;
}

void KeepUnused(const LoopState& loop, const LoopModel& latest, LoopModel& model) {
  const LoopModel ordered = CarryOver(loop, MatchDevices(loop, &latest), nullptr);
  for (size_t device = 0; device < loop.devices.size(); ++device) {
    if (!loop.devices[device].usable) model.devices[device] = ordered.devices[device];
  }
}

void CountTowardsRetry(Seconds loop_time, bool held_back, DeviceModel& model) {
  if (held_back && model.retry_in > Seconds::zero()) {
    model.retry_in -= loop_time;
    return;
  }
  const Seconds smallest_chunk = model.setup + model.kernel * model.most_width;
  model.retry_in =
      kRunsPerRetry * std::max({smallest_chunk, kLeastRetry, kRetryDisturbance * loop_time});
}

}  // namespace clutil::detail
