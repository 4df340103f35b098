#pragma once

#include <exception>
#include <memory>
#include <stop_token>
#include <vector>

#include "clutil/jobs/src/graph_state.hpp"
#include "clutil/jobs/src/traffic.hpp"
#include "clutil/report.hpp"
#include "scheduler/src/jobs/planner.hpp"

namespace clutil::detail {

struct JobState;

/// How a task has ended.
struct TaskOutcome {
  Report report;
  std::exception_ptr error{};
  bool started = true;  ///< The report of an empty loop does not tell.

  bool sound() const { return started && !error && !report.cancelled(); }
};

/// One task of one job. The `Board`'s lock guards it.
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
  std::unique_ptr<Traffic::Pass> pass{};
  /// Set before it starts if it is not to run, as a task that it needs has not.
  std::optional<TaskOutcome> outcome{};
};

/// Runs a task to its end, on the calling thread.
TaskOutcome Perform(const TaskSpec& task, RuntimeState& runtime, Errand errand) noexcept;
/// The outcome of a task that was cancelled before it started.
TaskOutcome Unstarted(const TaskSpec& task);
/// The same because of one that it needs, which is not sound.
TaskOutcome Forgone(const TaskSpec& task, const TaskRun& needed);

}  // namespace clutil::detail
