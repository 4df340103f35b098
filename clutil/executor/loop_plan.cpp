#include "executor/loop_plan.hpp"

#include <utility>

namespace clutil::detail {

LoopState LoopPlan::State(const RuntimeState& runtime) const {
  LoopState loop{
      .range = geometry.indices(),
      .grain = geometry.grain,
      .items_per_index = geometry.items_per_index(),
      .watched = IsWatched(settings) || context.source != nullptr,
      .resident = resident,
      .devices = std::vector<DeviceState>(DeviceCount(runtime)),
      .recurring = !context.spare.empty(),
  };
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    const DeviceResources& resources = *runtime.resources[i];
    const DeviceInfo& info = resources.device().info();
    DeviceState& device = loop.devices[i] = {
        .name = info.name,
        .is_cpu = info.type == DeviceType::kCpu,
        .shares_memory = resources.shares_memory() && !runtime.settings.stage_everything,
        .divisible = resources.divisible(),
        .compute_units = resources.compute_units(),
        .grain = loop.grain,
    };
    if (const SimulatedDevice* probed = runtime.probed[i]) {
      device.width = probed->width;
      device.speed = probed->items_per_second;
    }
    if (loop.recurring && context.spare[i] > 0) device.spare = context.spare[i];
  }
  return loop;
}

LoopRules LoopPlan::Rules(const RuntimeState& runtime, const Recollection& past) const {
  LoopRules rules{.past = past,
                  .admission = context.admission,
                  .patience = runtime.settings.patience,
                  .deadline = settings.deadline,
                  .work_arrives = context.source != nullptr || context.only,
                  .why_one_device = why_one_device};
  if (context.planned_device) {
    rules.reserves.assign(DeviceCount(runtime), true);
    rules.reserves[*context.planned_device] = false;
  } else {
    for (const double spare : context.spare) rules.reserves.push_back(spare == 0);
  }
  return rules;
}

// Loops that move their data in other ways have other models.
std::string ModelKey(const LoopSettings& settings, std::string fallback, bool resident,
                     const RuntimeState& runtime) {
  std::string key = settings.name.empty() ? std::move(fallback) : KeyOfNamedLoop(settings.name);
  if (resident) key.insert(0, "resident ");
  if (runtime.settings.stage_everything && !key.empty()) key.insert(0, "staged ");
  return key;
}

bool IsWatched(const LoopSettings& settings) {
  return settings.on_progress || settings.stop.stop_possible() ||
         settings.deadline != Seconds::max();
}

}  // namespace clutil::detail
