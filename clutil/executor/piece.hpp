#pragma once

#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <vector>

#include "executor/bound_kernel.hpp"
#include "executor/piece_plan.hpp"
#include "memory/halo_export.hpp"
#include "memory/placement.hpp"
#include "memory/transfer.hpp"

namespace clutil::detail {

/// One pass through a device: upload, kernel, download. A chunk is one or more of these.
class Piece {
 public:
  /// What a piece that failed has left half done.
  struct Damage {
    bool uncertain = false;  ///< The caller's data, or the only copy of it.
    bool ruined = false;     ///< The device's copy of a whole output.
  };

  /// Waits until the device has room for it.
  Piece(BoundKernel& bound, const PiecePlan& cut, const Stopwatch& stopwatch);
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;
  ~Piece();

  const PiecePlan& cut() const { return cut_; }

  /// Enqueues and starts all commands. A piece that has all its arrays in place on a coherent
  /// device may start again once it is committed.
  void Start();
  /// Waits for them, but not for the kernels of a `Tail`. Staged results have not reached the
  /// caller's memory yet.
  void Await();
  /// Brings those home, and adds the measurements to `chunk`. `idle_since` is when the piece before
  /// ended, which stands in for profiling times that cannot be right.
  void Commit(ChunkRecord& chunk, Clock::time_point idle_since);
  /// After a failure of any of the three, waits until the device has let go of the piece's memory.
  Damage Abort() noexcept;

 private:
  struct Partial {
    size_t index;
    BlockPool::Lease block;
    std::vector<std::byte> result;
  };

  Placement Place(const BoundKernel::Sliced& sliced);
  void PlaceArrays();
  void PlacePartials();
  void LaunchKernels();
  void ReturnResults();
  bool IsTail() const;
  std::shared_ptr<const Tail> LeaveRunning();

  BoundKernel& bound_;
  PiecePlan cut_;
  const Stopwatch& stopwatch_;
  Budget::Grant grant_;
  SharedHost::Counted on_cpu_;
  Transfer upload_;
  Transfer download_;
  std::vector<Placement> placements_;
  std::vector<HaloExport> exports_;
  std::vector<Partial> partials_;
  boost::container::static_vector<Event, 3> kernels_;
  Event mapped_;
  bool idle_ = false;  // the device has let go of its memory
};

}  // namespace clutil::detail
