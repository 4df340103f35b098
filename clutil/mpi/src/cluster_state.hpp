#pragma once

#include <optional>
#include <string>

#include "clutil/mpi.hpp"
#include "clutil/mpi/src/channel.hpp"
#include "clutil/src/executor/task_thread.hpp"

namespace clutil::detail::mpi {

struct ClusterState {
  static ClusterState& Of(const Cluster& cluster) { return *cluster.state_; }
  ClusterState(MPI_Comm communicator, const RuntimeOptions& options);

  Channel channel;
  std::string host;
  std::optional<Runtime> runtime;
  std::string why_no_device;  ///< If it has none.
  TaskThread executor;        ///< Runs this rank's part of a loop while the caller attends to MPI.
};

}  // namespace clutil::detail::mpi
