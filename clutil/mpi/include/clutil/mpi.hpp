#pragma once

// One loop on all devices of all ranks of an MPI communicator. Link `clutil::mpi`.

#include <mpi.h>

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "clutil/clutil.hpp"

namespace clutil {
namespace detail {
namespace mpi {
struct ClusterState;
}

struct ClusterArgument {
  Argument argument;
  bool everywhere = false;
};

// Ranks cannot all see the kernel's parameters, so what could be a value is one.
template <KernelArgument T>
ClusterArgument DescribeForCluster(T&& argument, bool everywhere = false) {
  ClusterArgument described{Describe(std::forward<T>(argument)), everywhere};
  if (auto* value = std::get_if<ValueArgument>(&described.argument)) value->as_array.reset();
  return described;
}

inline ClusterArgument DescribeForCluster(ClusterArgument argument) { return argument; }

}  // namespace detail

/// The ranks of a communicator, each with its share of its host's devices and cores. Rank 0 is the
/// *root*. Every rank makes it, uses it and ends it in the same order, between `MPI_Init` and
/// `MPI_Finalize` and on a thread that may call MPI. Copies are the same cluster.
class Cluster {
 public:
  /// Works on a duplicate of `communicator`. Throws the same `Error` on all ranks.
  explicit Cluster(MPI_Comm communicator, const RuntimeOptions& options = {});
  Cluster(const Cluster&) = default;
  Cluster& operator=(const Cluster&) = default;

  /// This rank's devices, which may be none. Kernels for the cluster are compiled with it.
  const Runtime& runtime() const;
  int rank() const;
  int size() const;

  /// Calls `step` and returns its result. If it throws on any rank, all throw the same `Error`, so
  /// that none waits for a rank that has left.
  template <std::invocable Step>
  auto Together(Step&& step) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Step>>) {
      Agree(std::ref(step));
    } else {
      std::optional<std::invoke_result_t<Step>> result;
      Agree([&] { result.emplace(step()); });
      return *std::move(result);
    }
  }

 private:
  friend struct detail::mpi::ClusterState;

  void Agree(const std::function<void()>& step) const;

  std::shared_ptr<detail::mpi::ClusterState> state_;
};

/// Says that every rank has this array: an input is not sent, and an output or a reduction is
/// gathered on all. Any other array lives on the root, and other ranks pass an empty one.
template <KernelArgument T>
detail::ClusterArgument Everywhere(T&& array) {
  return detail::DescribeForCluster(std::forward<T>(array), /*everywhere=*/true);
}

namespace detail {

Report RunOnCluster(const Cluster& cluster, const Loop& loop, const Kernel& kernel,
                    std::vector<ClusterArgument> arguments);

}  // namespace detail

/// `ParallelFor` on all ranks, each of which calls it with the same loop, kernel and scalars. All
/// get the same report, or throw the same `Error`.
template <class... Arguments>
requires(... && (KernelArgument<Arguments> ||
                 std::same_as<std::remove_cvref_t<Arguments>, detail::ClusterArgument>)) Report
    ParallelFor(const Cluster& cluster, const Loop& loop, const Kernel& kernel,
                Arguments&&... arguments) {
  return detail::RunOnCluster(cluster, loop, kernel,
                              {detail::DescribeForCluster(std::forward<Arguments>(arguments))...});
}

}  // namespace clutil
