#pragma once

#include <cstddef>
#include <exception>
#include <functional>

#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/executor/worker.hpp"

namespace clutil::detail {

/// A chunk on its way through a worker.
struct Ticket {
  ChunkRecord chunk;
  Stopwatch stopwatch;
  /// The thread that submits it has nothing else to do, and may as well wait for the device.
  bool wait_here = false;
  /// Called once, on any thread, when the device has let go of the chunk's memory. The loop may
  /// end during the call, so nothing of it may be touched afterwards.
  std::function<void(const ChunkRecord&, std::exception_ptr)> done;
};

/// What the chunks of a loop do. The executor decides where and when.
class Work {
 public:
  virtual ~Work() = default;

  /// Sets what a device's state owes to the work, or returns why it cannot take part.
  virtual std::string Admit(size_t device, DeviceState& state) const = 0;
  /// Whether a loop of a single chunk on that device may be run by the thread that called it.
  virtual bool RunsOnCaller(const WorkerPool& pool) const = 0;
  /// Starts a chunk; failures go to `ticket.done`. A device's chunks come one at a time, in order.
  virtual void Submit(Worker& worker, Ticket ticket) noexcept = 0;
  /// Called last, with no chunk in flight. If `report` is null the loop has failed.
  virtual void Close(Report* report) = 0;
};

}  // namespace clutil::detail
