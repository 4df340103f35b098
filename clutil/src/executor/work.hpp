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
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/executor/worker.hpp"
#include "scheduler/src/model.hpp"

namespace clutil::detail {

/// What went wrong with a chunk, if anything. Its indices that were not claimed took no effect,
/// unless this says otherwise.
struct Mishap {
  std::exception_ptr thrown;     ///< Not the device's doing. It ends the loop.
  std::optional<Error> fault;    ///< The device's failure.
  bool shrunk = false;           ///< It was out of memory, and the next try will ask for less.
  bool ruined = false;           ///< The device's copy of a whole output is partly written.
  std::vector<Range> uncertain;  ///< These indices may have taken effect, or some of it.

  bool any() const { return thrown || fault; }
};

/// A chunk on its way through a worker. Its functions are called with the worker's tether held.
struct Ticket {
  size_t lane = 0;  ///< See `Ledger`.
  ChunkRecord chunk;
  Stopwatch stopwatch;
  /// The thread that submits it has nothing else to do, and may as well wait for the device.
  bool wait_here = false;
  /// Called when all commands for some indices have succeeded, before their results are brought
  /// home. Throws `GivenUp` if they must be dropped.
  std::function<void(Range)> claim;
  /// Called once, on any thread, when the device has let go of the chunk's memory, unless the
  /// tether is cut. The loop may end during the call, so nothing of it may be touched afterwards.
  std::function<void(const ChunkRecord&, Mishap)> done;
};

/// What giving a device up would lose, beside the time of its chunks in flight.
struct Stake {
  bool outputs = false;        ///< The results of its finished chunks, which come home at the end.
  bool irreplaceable = false;  ///< Something that no other device could work out again.
};

/// A device failed while its whole outputs were brought home.
struct OutputsLost {
  size_t device;
  Error fault;
};

/// What the chunks of a loop do. The executor decides where and when.
class Work {
 public:
  virtual ~Work() = default;

  /// Sets what a device's state owes to the work, or returns why it cannot take part.
  virtual std::string Admit(size_t device, DeviceState& state) const = 0;
  /// Called before the policy starts, with what earlier loops learned, if anything. If the policy
  /// has a `repeatable` split, nothing may be tried out.
  virtual void Recall(LoopState& /*loop*/, const LoopModel* /*prior*/, bool /*repeatable*/) {}
  virtual Stake StakeOf(size_t device) const = 0;
  /// Whether a loop of a single chunk may be run by the thread that called it.
  virtual bool RunsOnCaller() const = 0;
  /// Starts a chunk; failures go to `ticket.done`. A lane's chunks come one at a time, in order.
  virtual void Submit(Worker& worker, Ticket ticket) noexcept = 0;

  // The rest is called with no chunk in flight, but for those of lanes that were given up.

  /// Notes that a given-up lane may yet run these indices. Returns what its threads still use.
  virtual std::shared_ptr<void> Abandon(size_t /*lane*/, std::span<const Range> /*indices*/) {
    return nullptr;
  }
  /// Brings home all results that are not there yet, but for the whole outputs of the devices that
  /// `report` says were left out. Throws `OutputsLost`.
  virtual void Gather(Report& /*report*/) {}
  /// Whether nothing that the loop reads has been changed, so that it could start over.
  virtual bool Repeatable() const { return false; }
  /// Drops all that was made for the workers, and with it any results that were not gathered.
  virtual void Reset() = 0;
  /// Adds what it has learned itself to the policy's model, or to the prior if there is none.
  virtual void Learn(const LoopState& /*loop*/, std::optional<LoopModel>& /*model*/) {}
};

}  // namespace clutil::detail
