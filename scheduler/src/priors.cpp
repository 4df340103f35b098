#include "scheduler/priors.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/tuner.hpp"

namespace clutil::detail {
namespace {

/// The first retry comes after this many runs, whatever it seems to cost: the device may only have
/// stalled.
constexpr double kRunsToFirstRetry = 8.5;
/// Waking a device that has long been idle is taken to cost at least this.
constexpr Seconds kLeastRetry{0.01};
/// A retry also disturbs the loop that it is in, by up to this share of its time.
constexpr double kRetryDisturbance = 0.15;
/// A brief loop retries a CPU in a few runs, which together lose so many times its time,
constexpr double kRunsLostInBriefRetry = 4;
/// and this much in all.
constexpr Seconds kLeastBriefRetry{300e-6};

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
  if (prior != nullptr) {
    model = {
        {}, prior->regret, {}, prior->size_class, prior->sharing, prior->balancing, prior->scalars};
  }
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

void ChangeSizeClass(int size_class, LoopModel& model) {
  if (std::exchange(model.size_class, size_class) == size_class) return;
  model.sharing = model.balancing = {};
  for (DeviceModel& device : model.devices) device.retried = false;
}

void CountTowardsRetry(const DeviceRun& run, DeviceModel& model) {
  model.retried = DueForRetry(model) || (run.held_back && model.retried);
  if (run.held_back && model.retry_in > Seconds::zero()) {
    if (!model.retried)
      model.retry_in = std::min(model.retry_in, kRunsToFirstRetry * run.loop_time);
    model.retry_in -= run.loop_time;
    return;
  }
  const Seconds smallest_chunk = model.setup + model.kernel * model.most_width;
  const Seconds disturbance = run.brief ? kRunsLostInBriefRetry * run.loop_time + kLeastBriefRetry
                                        : std::max(kLeastRetry, kRetryDisturbance * run.loop_time);
  model.retry_in = kRunsPerRetry * std::max(smallest_chunk, disturbance);
}

// One run is forgotten at a time, so after three the way is tried three times.
void CountTowardsRetry(Seconds loop_time, SplitCost& cost) {
  cost.rested += loop_time;
  const Seconds typical = cost.typical();
  if (typical > Seconds::zero() && cost.rested > kRunsPerRetry * typical) cost.Add({});
}

void CountRepeats(Seconds time, std::span<const Seconds> kernels, LoopModel& model) {
  for (size_t d = 0; d < kernels.size(); ++d) CountWork(kernels[d], model.devices[d].tuning);
  for (DeviceModel& device : model.devices) {
    if (device.retry_in > Seconds::zero()) device.retry_in -= time;
  }
  for (SplitCost* cost : {&model.sharing, &model.balancing}) {
    if (cost->rested > Seconds::zero()) cost->rested += time;
  }
}

}  // namespace clutil::detail
