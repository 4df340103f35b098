#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// Where a task runs, beside a device's position.
inline constexpr size_t kOnAllDevices = SIZE_MAX;
inline constexpr size_t kOnHost = SIZE_MAX - 1;

/// What a task is expected to cost on one device.
struct TaskCost {
  Seconds time = Seconds::max();  ///< For all of it, if the device can run it.
  Seconds moving{};               ///< To bring its `Array`s over the device's link.
};

/// A task as the planner sees it.
struct PendingTask {
  std::vector<TaskCost> costs;  ///< By device; empty for a host function.
  Seconds host_time{};
  bool may_confine = true;  ///< To one device.
  bool may_spread = true;   ///< Over all that can run it.
  bool running = false;
  std::vector<size_t> after{};  ///< Earlier tasks.
  /// The one of those that makes its `Array`s, or else where they are now.
  std::optional<size_t> source{};
  size_t home = kOnHost;
  Seconds waited{};  ///< Counts as remaining work, so that no job is put off for ever.
};

struct Booking {
  size_t place = kOnHost;
  Seconds start{};
  Seconds finish{};
};

/// Takes the tasks with the longest remaining paths first, and books each where it would finish
/// soonest, after the HEFT of Topcuoglu and others (2002). Where that keeps a device from work that
/// suits it better, it books a later finish instead.
std::vector<Booking> PlanTasks(std::span<const PendingTask> tasks, size_t devices);

}  // namespace clutil::detail
