#include "jobs/estimates.hpp"

#include <algorithm>

#include "executor/array_uses.hpp"
#include "executor/execution.hpp"
#include "memory/resident_array.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/priors.hpp"

namespace clutil::detail {
namespace {

// What a task that has never run is taken to cost, on the widest device.
constexpr Seconds kUnknownTask{1e-3};
// Starting a task and hearing of its end. A model's latency may hold waits for other loops.
constexpr Seconds kTaskOverhead{0.2e-3};
// A launch is tried on a device that has never run it if its size suggests no more than this.
constexpr Seconds kLongestTry{1};

bool CanRun(const TaskSpec& task, const RuntimeState& runtime, size_t device) {
  if (task.device.value_or(device) != device) return false;
  if (!task.launch) return device < runtime.devices.size();
  return device < task.launch->devices() && task.launch->FirstTarget(device) != nullptr;
}

double SizeOf(const DeviceResources& resources) {
  const DeviceInfo& info = resources.device().info();
  return NominalWidth(
      {.is_cpu = info.type == DeviceType::kCpu, .compute_units = info.compute_units});
}

}  // namespace

Estimate Estimator::Of(const TaskSpec& task) {
  if (task.function) {
    const auto known = host_times_.find(task.name);
    return {{.host_time = known == host_times_.end() ? kUnknownTask : known->second}};
  }
  const auto has_home = [&](const SlicedArray& array) { return HasOwners(array, runtime_); };
  const bool resident = task.launch && std::ranges::any_of(task.launch->arrays(), has_home);
  const std::string key =
      ModelKey(task.settings, task.launch ? task.launch->kernel().key() : "", resident, runtime_);
  const size_t devices = runtime_.resources.size();
  Estimate estimate{{.costs = std::vector<TaskCost>(devices),
                     .may_spread = !task.one_device && !task.device,
                     .home = resident ? HomeOf(task) : kOnHost},
                    std::vector<bool>(devices)};
  ReadModel(task, key, resident, estimate);
  Guess(task, key, estimate);
  // A loop is spread until every device has shown its speed, and wherever its policy says.
  const bool own_policy = task.settings.policy.value_or(runtime_.settings.policy).name() != "pina";
  const bool unknown = std::ranges::count(estimate.guessed, true) > 0;
  estimate.task.may_confine = !estimate.task.may_spread || !(unknown || own_policy);
  return estimate;
}

void Estimator::ReadModel(const TaskSpec& task, const std::string& key, bool resident,
                          Estimate& estimate) const {
  LoopState loop;
  for (const auto& resources : runtime_.resources)
    loop.devices.push_back({resources->device().info().name});
  std::vector<std::string> notes;
  const Geometry geometry = Geometry::Of(task.settings);
  const std::shared_ptr<const LoopModel> model = runtime_.models.Find(key, notes, geometry.items());
  const std::vector<const DeviceModel*> known = MatchDevices(loop, model.get());
  const auto items = static_cast<double>(geometry.items());
  for (size_t device = 0; device < known.size(); ++device) {
    if (!CanRun(task, runtime_, device)) continue;
    const DeviceModel& own = *known[device];
    estimate.guessed[device] = !own.measured();
    if (!own.measured()) continue;
    const Seconds slowest = std::max(
        {own.kernel * std::max(items, own.width), own.upload * items, own.download * items});
    estimate.task.costs[device] = {kTaskOverhead + own.setup + slowest,
                                   resident ? own.moving * items : Seconds{}};
  }
}

// By a device's size beside the fastest known. One launch is made to seem as fast as that, so that
// the device gets to show its speed.
void Estimator::Guess(const TaskSpec& task, const std::string& key, Estimate& estimate) {
  std::vector<TaskCost>& costs = estimate.task.costs;
  const auto best =
      static_cast<size_t>(std::ranges::min_element(costs, {}, &TaskCost::time) - costs.begin());
  const bool any = costs[best].time != Seconds::max();
  const Seconds time = any ? costs[best].time : kUnknownTask;
  double size = SizeOf(*runtime_.resources[best]);
  for (const auto& resources : runtime_.resources)
    size = any ? size : std::max(size, SizeOf(*resources));
  for (size_t device = 0; device < costs.size(); ++device) {
    if (!estimate.guessed[device]) continue;
    costs[device].time = time * size / SizeOf(*runtime_.resources[device]);
    const bool worth = any && task.one_device && costs[device].time < kLongestTry;
    if (worth && explored_.emplace(key, device).second)
      costs[device].time = std::min(costs[device].time, time / 2);
  }
}

size_t Estimator::HomeOf(const TaskSpec& task) const {
  for (const SlicedArray& array : task.launch->arrays()) {
    if (!HasOwners(array, runtime_) || !array.read()) continue;
    const std::shared_ptr<const Ownership> last = array.resident()->ownership();
    if (!last) continue;
    const std::vector<RangeSet>& ownership = last->by_device;
    const auto used = [](const std::vector<Range>& home) { return !home.empty(); };
    const auto count = std::ranges::count_if(ownership, used);
    if (count > 1) return kOnAllDevices;
    if (count == 1)
      return static_cast<size_t>(std::ranges::find_if(ownership, used) - ownership.begin());
  }
  return kOnHost;
}

}  // namespace clutil::detail
