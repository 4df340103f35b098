#pragma once

#include <condition_variable>
#include <mutex>

#include "devices/event.hpp"

namespace clutil::detail {

/// Wakes one thread. Unlike a condition variable, it may be notified under any lock or none.
class WakeEvent {
 public:
  void Notify() {
    const std::scoped_lock lock(mutex_);
    rung_ = true;
    ringing_.notify_one();
  }

  /// Returns at once if it was notified since the last wait.
  void Await(Clock::time_point until) {
    std::unique_lock lock(mutex_);
    ringing_.wait_until(lock, until, [&] { return rung_; });
    rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable ringing_;
  bool rung_ = false;
};

}  // namespace clutil::detail
