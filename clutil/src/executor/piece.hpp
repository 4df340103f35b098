#pragma once

#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <vector>

#include "clutil/src/executor/bound_kernel.hpp"
#include "clutil/src/executor/cut.hpp"
#include "clutil/src/memory/placement.hpp"
#include "clutil/src/memory/transfer.hpp"

namespace clutil::detail {

/// One pass through a device: upload, kernel, download. A chunk is one or more of these.
class Piece {
 public:
  /// Waits until the device has room for it.
  Piece(BoundKernel& bound, const Cut& cut, const Stopwatch& stopwatch);
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;
  /// Unless `Finish` succeeded, first waits until the device has let go of the piece's memory.
  ~Piece();

  /// Enqueues and starts all commands.
  void Start();
  /// Waits for them, brings the results home and adds the measurements to `chunk`. `idle_since` is
  /// when the piece before ended, which stands in for profiling times that cannot be right.
  void Finish(ChunkRecord& chunk, Clock::time_point idle_since);

 private:
  struct Partial {
    size_t index;
    BlockPool::Lease block;
    std::vector<std::byte> result;
  };

  void CountOnCpu(int pieces) const;
  Placement Place(const BoundKernel::Sliced& sliced);
  void PlaceArrays();
  void PlacePartials();
  void LaunchKernels();
  void ReturnResults();

  BoundKernel& bound_;
  Range indices_;
  const Stopwatch& stopwatch_;
  Budget::Grant grant_;
  Transfer upload_;
  Transfer download_;
  std::vector<Placement> placements_;
  std::vector<Partial> partials_;
  boost::container::static_vector<Event, 3> kernels_;
  Event mapped_;
  bool finished_ = false;
};

}  // namespace clutil::detail
