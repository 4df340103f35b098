#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "memory/device_resources.hpp"
#include "memory/resident_array.hpp"
#include "scheduler/loop_controller.hpp"
#include "scheduler/model.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

/// What went wrong with a chunk, if anything. Its indices that were not claimed took no effect,
/// unless this says otherwise.
struct ChunkFailure {
  std::exception_ptr thrown;     ///< Not the device's doing. It ends the loop.
  std::optional<Error> fault;    ///< The device's failure.
  std::optional<DataLost> lost;  ///< Not its doing either: an input is nowhere to be had.
  bool shrunk = false;           ///< It was out of memory, and the next try will ask for less.
  bool ruined = false;           ///< The device's copy of a whole output is partly written.
  RangeSet uncertain;            ///< These indices may have taken effect, or some of it.

  bool any() const { return thrown || fault || lost; }
};

/// A chunk on its way through a device. Its functions are called in a scope of the queues' watch.
struct ChunkTask {
  size_t lane = 0;  ///< See `ChunkTracker`.
  ChunkRecord chunk;
  Stopwatch stopwatch;
  /// The thread that submits it has nothing else to do, and may as well wait for the device.
  bool wait_here = false;
  /// Called when all commands for some indices have succeeded, before their results are brought
  /// home. Throws `GivenUp` if they must be dropped.
  std::function<void(Range)> claim;
  /// Called once, on any thread, when the device has let go of the chunk's memory, unless the
  /// watch is given up. The loop may end during the call, so nothing of it may be touched
  /// afterwards.
  std::function<void(const ChunkRecord&, ChunkFailure)> done;
  /// If set, what that thread is to do first while the device works. It does not throw.
  std::function<void()> meanwhile{};
};

/// What the chunks of a loop do. The executor decides where and when.
class Work {
 public:
  virtual ~Work() = default;

  /// Sets what a device's state owes to the work, or returns why it cannot take part.
  virtual std::string Admit(size_t device, DeviceState& state) const = 0;
  /// Called before the policy starts, to add to what earlier loops have left. If the policy has a
  /// `repeatable` split, nothing may be tried out.
  virtual void Recall(LoopState& /*loop*/, Recollection& /*past*/, bool /*repeatable*/) {}
  virtual DataAtRisk AtRiskOn(size_t device) const = 0;
  /// Whether the thread that called the loop may run a chunk: all of the loop, or else a share that
  /// it starts `beside` others.
  virtual bool RunsOnCaller(size_t /*device*/, bool /*beside*/) const { return false; }
  /// Starts a chunk; failures go to `task.done`. A lane's chunks come one at a time, in order.
  virtual void Submit(QueueSet& queues, ChunkTask task) noexcept = 0;
  /// Notes that a given-up lane may yet run these indices. Returns what its threads still use. Once
  /// they are through, the lane may get chunks again.
  virtual std::shared_ptr<void> Abandon(size_t /*lane*/, std::span<const Range> /*indices*/) {
    return nullptr;
  }

  // The rest is called with no chunk in flight, but for those of lanes that were given up.

  /// Works lost data out again, as it is after the indices that are `done`. False if it cannot.
  virtual bool Recover(const DataLost& /*loss*/, const RangeSet& /*done*/) { return false; }
  /// Brings home all results that are not there yet, but for the whole outputs of the devices that
  /// `report` says were left out. Throws `OutputsLost`.
  virtual void Gather(Report& /*report*/) {}
  /// Whether nothing that the loop reads has been changed, so that it could start over.
  virtual bool Repeatable() const { return false; }
  /// Drops all that was made for the devices, and with it any results of the indices that are
  /// `done` which were not gathered.
  virtual void Reset(const RangeSet& done) = 0;
  /// Whether it can be queued behind what earlier loops have left running, and still be given up.
  virtual bool MayFollowTails() const { return false; }
  /// Whether the times of its chunks are complete, so that a model can learn from them.
  virtual bool Measured() const { return true; }
  /// Adds what it has learned itself to the policy's model, or to the prior if there is none.
  virtual void Learn(const LoopState& /*loop*/, std::optional<LoopModel>& /*model*/) {}
};

}  // namespace clutil::detail
