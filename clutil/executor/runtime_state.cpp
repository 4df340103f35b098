#include "executor/runtime_state.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "devices/host_device.hpp"
#include "devices/process.hpp"
#include "executor/recent_calls.hpp"

namespace clutil::detail {
namespace {

// A quarter is left to the driver, the display and the program's own buffers.
uint64_t CapacityOf(const DeviceInfo& device, const Settings& settings) {
  const uint64_t usual = device.memory_bytes / 4 * 3;
  if (device.shares_host_memory) return usual;
  return std::min(device.memory_bytes, settings.device_memory_limit.value_or(usual));
}

// Equal names are told apart by their order.
std::vector<const SimulatedDevice*> MatchProbed(std::span<const Device> devices,
                                                const Machine& machine) {
  std::vector<const SimulatedDevice*> matched;
  for (const Device& device : devices) {
    const auto found = std::ranges::find_if(machine.devices, [&](const SimulatedDevice& probed) {
      return probed.name == device.info().name && std::ranges::count(matched, &probed) == 0;
    });
    matched.push_back(found == machine.devices.end() ? nullptr : &*found);
  }
  return matched;
}

}  // namespace

RuntimeState::RuntimeState(std::vector<Device> chosen, Settings given, bool may_use_host)
    : DeviceSet{{std::move(chosen)}},
      settings(std::move(given)),
      programs(settings.cache_dir),
      models(settings.models, settings.cache_dir),
      recovery(*this),
      calls(std::make_unique<RecentCalls>()) {
  if (!settings.trace.empty()) tracer.emplace(settings.trace);
  std::vector<Device> all = devices;
  const auto is_cpu = [](const Device& device) { return device.info().type == DeviceType::kCpu; };
  if (may_use_host && std::ranges::none_of(all, is_cpu)) all.push_back(HostDevice::Make());
  probed = MatchProbed(all, settings.machine);
  const auto host = std::make_shared<SharedHost>();
  for (const Device& device : all) {
    const uint64_t capacity = CapacityOf(device.info(), settings);
    limits.push_back({device, QuirksOf(device.info()), capacity});
    resources.push_back(std::make_unique<DeviceResources>(
        device, resources.size(), MemoryAmount{capacity, settings.pinned_memory_limit},
        settings.most_cores, settings.patience, host));
  }
}

bool RuntimeState::HasWindows() const {
  const auto shares = [](const Device& device) { return device.info().shares_host_memory; };
  return !settings.stage_everything && !std::ranges::all_of(devices, shares);
}

// The threads of a device that is stuck may never return.
RuntimeState::~RuntimeState() {
  for (std::unique_ptr<DeviceResources>& device : resources) {
    device->tails().Drain(Stopwatch().Moment(LongestSilence(kDefaultPatience)));
    if (device->health().Stuck()) Leak(device.release());
  }
}

}  // namespace clutil::detail
