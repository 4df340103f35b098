#pragma once

#include <optional>
#include <string>

#include "clutil/mpi.hpp"
#include "mpi/channel.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail::mpi {

struct ClusterState {
  static ClusterState& Of(const Cluster& cluster) { return *cluster.state_; }
  ClusterState(MPI_Comm communicator, const RuntimeOptions& options);

  Channel channel;
  std::string host;
  std::optional<Runtime> runtime;
  std::string why_no_device;  ///< If it has none.
  TaskQueue executor;         ///< Runs this rank's part of a loop while the caller attends to MPI.
};

}  // namespace clutil::detail::mpi
