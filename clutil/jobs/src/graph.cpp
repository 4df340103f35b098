#include "clutil/jobs/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/internals.hpp"
#include "devices/process.hpp"
#include "jobs/graph_state.hpp"
#include "launch/split_dimension.hpp"
#include "memory/resident_array.hpp"

namespace clutil {
namespace detail {
namespace {

// So many are planned in a few hundredths of a second.
constexpr size_t kMostTasks = 10000;

void NoteTouch(const ArrayArgument& array, Range bytes, bool reads, bool writes, TaskSpec& task) {
  if (array.temporary) {
    throw Error(fmt::format(
        "task {} is given a temporary array, which would be gone before it runs", task.name));
  }
  if (array.resident) task.arrays.push_back(array.resident->shared_from_this());
  if (bytes.empty()) return;
  const HostBytes host{array.data, bytes, array.run_bytes, array.pitch_bytes};
  task.touches.push_back({host.addresses(), reads, writes, array.resident != nullptr});
}

void NoteUses(std::span<const Argument> uses, TaskSpec& task) {
  using Mode = ArrayArgument::Mode;
  for (const Argument& use : uses) {
    const auto& array = std::get<ArrayArgument>(use);
    const bool keeps_some = array.pattern == ArrayArgument::Pattern::kScattered;
    NoteTouch(array, {0, array.bytes}, array.mode != Mode::kOut || keeps_some,
              array.mode != Mode::kIn, task);
  }
}

size_t Append(TaskSpec task, GraphState& graph) {
  const std::scoped_lock lock(graph.mutex);
  if (graph.tasks.size() == kMostTasks)
    throw Error(fmt::format("a Graph may have at most {} tasks", kMostTasks));
  graph.tasks.push_back(std::move(task));
  graph.frozen.reset();
  return graph.tasks.size() - 1;
}

// Each task that is left waits for another that is, so following those comes full circle.
[[noreturn]] void RefuseCycle(std::span<const TaskSpec> tasks,
                              std::span<const std::vector<Edge>> edges,
                              std::span<const size_t> waits) {
  const auto left = [&](const Edge& edge) { return waits[edge.earlier] > 0; };
  std::vector<size_t> path;
  auto task = static_cast<size_t>(std::ranges::find_if(waits, [](size_t n) { return n > 0; }) -
                                  waits.begin());
  for (; std::ranges::count(path, task) == 0;
       task = std::ranges::find_if(edges[task], left)->earlier) {
    path.push_back(task);
  }
  path.erase(path.begin(), std::ranges::find(path, task));
  path.push_back(task);
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const size_t index : path)
    names.push_back(fmt::format("{} (task {})", tasks[index].name, index));
  throw Error(fmt::format("the graph has a cycle: {}", fmt::join(names, " waits for ")));
}

std::vector<size_t> Sort(std::span<const TaskSpec> tasks) {
  Hazards hazards;
  std::vector<std::vector<Edge>> edges(tasks.size());
  std::vector<std::vector<size_t>> followers(tasks.size());
  std::vector<size_t> waits(tasks.size());
  std::vector<size_t> order;
  for (size_t i = 0; i < tasks.size(); ++i) {
    edges[i] = hazards.Add(i, tasks[i].touches);
    edges[i].insert(edges[i].end(), tasks[i].after.begin(), tasks[i].after.end());
    for (const Edge& edge : edges[i]) followers[edge.earlier].push_back(i);
    waits[i] = edges[i].size();
    if (waits[i] == 0) order.push_back(i);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const size_t follower : followers[order[next]]) {
      if (--waits[follower] == 0) order.push_back(follower);
    }
  }
  if (order.size() < tasks.size()) RefuseCycle(tasks, edges, waits);
  return order;
}

}  // namespace

std::shared_ptr<const FrozenGraph> GraphState::Freeze() {
  const std::scoped_lock lock(mutex);
  if (!frozen) frozen = std::make_shared<FrozenGraph>(FrozenGraph{tasks, Sort(tasks)});
  return frozen;
}

size_t JobInternals::IndexOf(const Task& task, const GraphState& graph) {
  if (task.graph_.get() != &graph) throw Error("the Task is one of another Graph");
  return task.index_;
}

}  // namespace detail

using detail::Internals, detail::TaskSpec;

const Task& Task::After(const Task& earlier) const {
  const size_t index = detail::JobInternals::IndexOf(earlier, *graph_);
  const std::scoped_lock lock(graph_->mutex);
  graph_->tasks[index_].after.push_back({index, /*needs=*/true});
  graph_->frozen.reset();
  return *this;
}

const Task& Task::On(size_t device) const {
  const std::scoped_lock lock(graph_->mutex);
  TaskSpec& task = graph_->tasks[index_];
  if (task.function)
    throw Error(fmt::format("task {} is a host function, which runs on no device", task.name));
  task.device = device;
  graph_->frozen.reset();
  return *this;
}

Graph::Graph() : state_(std::make_shared<detail::GraphState>()) {}

Task Graph::AddKernel(const Loop& loop, const Kernel& kernel, Described arguments,
                      bool one_device) {
  detail::RefuseAfterFork();
  detail::LoopSettings settings = Internals::Of(loop);
  DropUnitDimensions(settings, *Internals::Of(kernel), arguments);
  TaskSpec task{settings.name.empty() ? kernel.name() : settings.name, settings,
                Internals::RuntimeOf(kernel)};
  task.launch = std::make_shared<const detail::Launch>(
      Internals::Of(kernel), detail::Geometry::Of(settings), std::move(arguments), *task.runtime);
  task.one_device = one_device || task.launch->one_device();
  for (const detail::SlicedArray& array : task.launch->arrays())
    detail::NoteTouch(array.declared(), array.extent(), !array.plan().overwritten, array.written(),
                      task);
  for (size_t i = 0; i < task.launch->arguments().size(); ++i) {
    if (const detail::ReductionArgument* sum = task.launch->reduction(i))
      detail::NoteTouch({.data = sum->data}, {0, sum->bytes}, /*reads=*/true, /*writes=*/true,
                        task);
  }
  return {state_, detail::Append(std::move(task), *state_)};
}

Task Graph::AddBody(const Loop& loop, std::function<void(Chunk&)> body, const Described& uses) {
  const detail::LoopSettings& settings = Internals::Of(loop);
  TaskSpec task{settings.name.empty() ? "loop" : settings.name, settings};
  if (!body) throw Error(fmt::format("task {} has an empty body", task.name));
  detail::Geometry::Of(settings);
  task.body = std::make_shared<const std::function<void(Chunk&)>>(std::move(body));
  detail::NoteUses(uses, task);
  return {state_, detail::Append(std::move(task), *state_)};
}

Task Graph::AddFunction(std::string name, std::function<void()> function, const Described& uses) {
  TaskSpec task{std::move(name), {.size = {1, 1, 1}}};
  if (!function) throw Error(fmt::format("task {} has an empty function", task.name));
  task.function = std::make_shared<const std::function<void()>>(std::move(function));
  detail::NoteUses(uses, task);
  return {state_, detail::Append(std::move(task), *state_)};
}

}  // namespace clutil
