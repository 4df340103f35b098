#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "clutil/access.hpp"
#include "clutil/chunk.hpp"
#include "clutil/loop.hpp"
#include "clutil/program.hpp"

namespace clutil {
namespace detail {

struct GraphState;
struct JobInternals;

}  // namespace detail

/// One task of a `Graph`.
class Task {
 public:
  /// It waits for `earlier` too, and does not run if that fails or is cancelled.
  const Task& After(const Task& earlier) const;
  /// It runs on this position of `Runtime::devices`, and on no other even if that fails.
  const Task& On(size_t device) const;

 private:
  friend class Graph;
  friend struct detail::JobInternals;

  Task(std::shared_ptr<detail::GraphState> graph, size_t index)
      : graph_(std::move(graph)), index_(index) {}

  std::shared_ptr<detail::GraphState> graph_;
  size_t index_;
};

/// Tasks that give the results of running them in the order in which they were added, as far as
/// their arrays show. It may be submitted any number of times. Copies share their tasks.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  /// A loop, as `ParallelFor` would run it. A mistake in the arguments throws `Error` here.
  template <KernelArgument... Arguments>
  Task Add(const Loop& loop, const Kernel& kernel, Arguments&&... arguments) {
    return AddKernel(loop, kernel, detail::DescribeAll(std::forward<Arguments>(arguments)...),
                     /*one_device=*/false);
  }
  /// The same, on whichever one device is expected to finish it first.
  template <KernelArgument... Arguments>
  Task AddLaunch(const Loop& loop, const Kernel& kernel, Arguments&&... arguments) {
    return AddKernel(loop, kernel, detail::DescribeAll(std::forward<Arguments>(arguments)...),
                     /*one_device=*/true);
  }
  /// A loop with a copy of `body`, which touches the arrays of `uses` and waits for no job.
  template <std::same_as<Access>... Uses>
  Task Add(const Loop& loop, std::function<void(Chunk&)> body, const Uses&... uses) {
    return AddBody(loop, std::move(body), detail::DescribeAll(uses...));
  }
  /// A function that touches the arrays of `uses`, on a thread of the library.
  template <std::same_as<Access>... Uses>
  Task AddHost(std::string name, std::function<void()> function, const Uses&... uses) {
    return AddFunction(std::move(name), std::move(function), detail::DescribeAll(uses...));
  }

 private:
  friend struct detail::JobInternals;

  using Described = std::vector<detail::Argument>;

  Task AddKernel(const Loop& loop, const Kernel& kernel, Described arguments, bool one_device);
  Task AddBody(const Loop& loop, std::function<void(Chunk&)> body, const Described& uses);
  Task AddFunction(std::string name, std::function<void()> function, const Described& uses);

  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace clutil
