#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clutil/jobs/graph.hpp"
#include "jobs/hazards.hpp"
#include "launch/launch.hpp"

namespace clutil::detail {

/// What a task does: a kernel, a body or a host function.
struct TaskSpec {
  std::string name;
  LoopSettings settings{};
  std::shared_ptr<RuntimeState> runtime{};  ///< The kernel's.
  std::shared_ptr<const Launch> launch{};
  std::shared_ptr<const std::function<void(Chunk&)>> body{};
  std::shared_ptr<const std::function<void()>> function{};
  bool one_device = false;
  std::optional<size_t> device{};
  std::vector<Touch> touches{};
  std::vector<std::shared_ptr<ResidentArray>> arrays{};  ///< Kept alive for it.
  std::vector<Edge> after{};                             ///< The explicit ones.
};

/// A graph as it was when submitted, known to have no cycle.
struct FrozenGraph {
  std::vector<TaskSpec> tasks;
  std::vector<size_t> order;  ///< Each task after all that it waits for.
};

struct GraphState {
  /// Throws `Error`, naming the tasks, if there is a cycle.
  std::shared_ptr<const FrozenGraph> Freeze();

  std::mutex mutex;
  std::vector<TaskSpec> tasks;
  std::shared_ptr<const FrozenGraph> frozen;  ///< Null after a change.
};

struct JobInternals {
  static const std::shared_ptr<GraphState>& Of(const Graph& graph) { return graph.state_; }
  /// Throws `Error` if the task is of another graph.
  static size_t IndexOf(const Task& task, const GraphState& graph);
};

}  // namespace clutil::detail
