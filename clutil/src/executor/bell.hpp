#pragma once

#include <condition_variable>
#include <mutex>

#include "devices/src/event.hpp"

namespace clutil::detail {

/// Wakes one thread. Unlike a condition variable, it may be rung under any lock or none.
class Bell {
 public:
  void Ring() {
    const std::scoped_lock lock(mutex_);
    rung_ = true;
    ringing_.notify_one();
  }

  /// Returns at once if it was rung since the last wait. `held` is released meanwhile.
  void Await(std::unique_lock<std::mutex>& held, Clock::time_point until) {
    held.unlock();
    {
      std::unique_lock lock(mutex_);
      ringing_.wait_until(lock, until, [&] { return rung_; });
      rung_ = false;
    }
    held.lock();
  }

 private:
  std::mutex mutex_;
  std::condition_variable ringing_;
  bool rung_ = false;
};

}  // namespace clutil::detail
