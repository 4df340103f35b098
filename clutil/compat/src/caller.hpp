#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace clutil::compat {

/// Lends the thread that called a loop to the executor's threads, as old programs expect all of
/// their code to run on it.
class Caller {
 public:
  /// Runs `job` on another thread, and serves `Call`s on this one until it ends. Throws what it
  /// throws.
  void ServeDuring(const std::function<void()>& job);
  /// Has the caller run `task`, and waits for that. Throws what it throws.
  void Call(const std::function<void()>& task);

 private:
  void Post(std::packaged_task<void()> task);

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::packaged_task<void()>> tasks_;  // an empty one ends the service
};

}  // namespace clutil::compat
