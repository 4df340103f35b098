#pragma once

#include <exception>
#include <memory>
#include <stop_token>
#include <vector>

#include "clutil/report.hpp"
#include "jobs/device_sharing.hpp"
#include "jobs/graph_state.hpp"
#include "scheduler/jobs/planner.hpp"

namespace clutil::detail {

struct JobState;

/// How a task has ended.
struct TaskOutcome {
  Report report;
  std::exception_ptr error{};
  bool started = true;  ///< The report of an empty loop does not tell.

  bool sound() const { return started && !error && !report.cancelled(); }
};

/// One task of one job. The `JobQueue`'s lock guards it.
struct TaskRun {
  enum class Phase : uint8_t { kWaiting, kRunning, kEnded };

  JobState* job = nullptr;
  const TaskSpec* spec = nullptr;
  uint64_t id = 0;
  Lineage lineage{};
  std::vector<Edge> after{};
  std::vector<TaskRun*> followers{};
  size_t waits = 0;  ///< For so many tasks that have not ended.

  Phase phase = Phase::kWaiting;
  size_t place = kOnAllDevices;
  Seconds order{};       ///< When it is planned to start.
  bool guessed = false;  ///< Its cost there was not known to the plan.
  std::unique_ptr<DeviceSharing::Member> member{};
  /// Set before it starts if it is not to run, as a task that it needs has not.
  std::optional<TaskOutcome> outcome{};
};

/// Runs a task to its end, on the calling thread.
TaskOutcome Perform(const TaskSpec& task, RuntimeState& runtime, LoopContext context) noexcept;
/// Throws `Error` on a thread that is in the body of one of this runtime's tasks. It holds a
/// device, and perhaps arrays, without which another job may never end.
void RefuseInBody(const RuntimeState& runtime);
/// The outcome of a task that was cancelled before it started.
TaskOutcome Unstarted(const TaskSpec& task);
/// The same because of one that it needs, which is not sound.
TaskOutcome Skipped(const TaskSpec& task, const TaskRun& needed);

}  // namespace clutil::detail
