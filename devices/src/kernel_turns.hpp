#pragma once

#include <map>
#include <mutex>
#include <string>

#include "devices/event.hpp"

namespace clutil::detail {

/// Keeps launches of one kernel from overlapping, whichever of a device's queues they are on. The
/// device does the waiting, so no thread is held up. Thread-safe.
class KernelTurns {
 public:
  /// Calls `launch`, which enqueues `kernel` on the in-order `queue` and returns its event.
  template <class Launch>
  Event Take(const std::string& kernel, cl_command_queue queue, const Launch& launch) {
    const std::scoped_lock lock(mutex_);
    Turn& last = last_[kernel];
    // One that has ended may have failed, which a command that follows it would inherit.
    if (last.queue != queue && last.event.pending()) {
      Event::Enqueue("wait for another launch", last.event, clEnqueueMarkerWithWaitList, queue);
    }
    last = {launch(), queue};
    return last.event;
  }

 private:
  struct Turn {
    Event event;
    cl_command_queue queue = nullptr;
  };

  std::mutex mutex_;
  std::map<std::string, Turn> last_;
};

}  // namespace clutil::detail
