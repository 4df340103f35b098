#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace clutil::detail {

/// The only source of threads. Its tasks wait for drivers and for each other, so a task never waits
/// for a thread: the pool grows when none is idle. Thread-safe.
class ThreadPool {
 public:
  /// The process's pool. Its threads end when nobody holds it.
  static std::shared_ptr<ThreadPool> Shared();
  ~ThreadPool();

  /// `task` must not throw. Throws `std::system_error` if there is no thread to be had.
  void Post(std::function<void()> task) { Post(std::move(task), nullptr); }
  /// Calls `task(0)` to `task(count - 1)` on up to so many threads, the caller's among them.
  /// Returns, or throws what the first threw, when all have ended. A thread that is slow to wake
  /// holds nobody up.
  void ForEach(size_t count, size_t threads, const std::function<void(size_t)>& task);

 private:
  struct Task {
    std::function<void()> run;
    const void* owner;  // who may take it back
  };

  void Post(std::function<void()> task, const void* owner);
  void Serve();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Task> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

/// Calls `task(0)` to `task(count - 1)` at once, for set-up that waits on several drivers.
inline void InParallel(size_t count, const std::function<void(size_t)>& task) {
  ThreadPool::Shared()->ForEach(count, count, task);
}

}  // namespace clutil::detail
