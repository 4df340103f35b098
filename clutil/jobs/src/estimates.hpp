#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "jobs/graph_state.hpp"
#include "scheduler/jobs/planner.hpp"

namespace clutil::detail {

/// A task's costs, and which of them are guesses.
struct Estimate {
  PendingTask task;
  std::vector<bool> guessed;  ///< By device.
};

/// Reads what tasks cost from the models that their loops have left. It serves one plan.
class Estimator {
 public:
  /// `host_times` are those of the last run of each host function, by name.
  Estimator(RuntimeState& runtime, const std::map<std::string, Seconds>& host_times)
      : runtime_(runtime), host_times_(host_times) {}

  /// All but the task's edges and progress.
  Estimate Of(const TaskSpec& task);

 private:
  void ReadModel(const TaskSpec& task, const std::string& key, bool resident,
                 Estimate& estimate) const;
  void Guess(const TaskSpec& task, const std::string& key, Estimate& estimate);
  size_t HomeOf(const TaskSpec& task) const;

  RuntimeState& runtime_;
  const std::map<std::string, Seconds>& host_times_;
  std::set<std::pair<std::string, size_t>> explored_;  // by model and device
};

}  // namespace clutil::detail
