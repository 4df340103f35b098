#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "clutil/src/executor/worker.hpp"
#include "clutil/src/model_store.hpp"
#include "clutil/src/settings.hpp"
#include "clutil/src/trace/tracer.hpp"
#include "devices/src/program_cache.hpp"

namespace clutil::detail {

class Board;

/// What a `Runtime` and everything made from it share.
struct RuntimeState {
  RuntimeState(std::vector<Device> chosen, Settings given, bool may_use_host);
  ~RuntimeState();

  const std::vector<Device> devices;
  const Settings settings;
  const ProgramCache programs;
  ModelStore models;
  std::optional<Tracer> tracer;

  // One for each device, and then one for the host if it may be used and no device is a CPU.
  std::vector<uint64_t> capacities;            ///< The bytes that the library may allocate.
  std::vector<const SimulatedDevice*> probed;  ///< Its part of `settings.machine`, or null.
  std::vector<std::unique_ptr<WorkerPool>> pools;

  std::mutex board_mutex;
  std::weak_ptr<Board> board;  ///< Of its jobs, while it has any client.
};

/// Passes over a device that refuses a context, as a card in exclusive use does, unless all do.
std::vector<Device> OpenDevices(std::span<const DeviceInfo> wanted);
/// Throws `Error` if the options also select devices, or list one twice.
std::vector<Device> Adopted(const RuntimeOptions& options);
std::shared_ptr<RuntimeState> MakeState(std::vector<Device> devices, Settings settings,
                                        bool may_use_host);

}  // namespace clutil::detail
