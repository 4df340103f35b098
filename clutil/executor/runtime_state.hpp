#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "devices/program_cache.hpp"
#include "executor/model_store.hpp"
#include "executor/recovery_log.hpp"
#include "executor/settings.hpp"
#include "memory/device_set.hpp"
#include "report/tracer.hpp"

namespace clutil::detail {

class RecentCalls;

/// What a `Runtime` and everything made from it share.
struct RuntimeState : DeviceSet, std::enable_shared_from_this<RuntimeState> {
  RuntimeState(std::vector<Device> chosen, Settings given, bool may_use_host);
  ~RuntimeState();

  /// Whether any of its devices keeps parts of `Array`s.
  bool HasWindows() const;

  const Settings settings;
  const ProgramCache programs;
  ModelStore models;
  RecoveryLog recovery;
  std::optional<Tracer> tracer;
  const std::unique_ptr<RecentCalls> calls;
  /// For each of `limits`, its part of `settings.machine`, or null.
  std::vector<const SimulatedDevice*> probed;

  std::mutex job_queue_mutex;
  std::weak_ptr<void> job_queue;  ///< While it has any client.
};

}  // namespace clutil::detail
