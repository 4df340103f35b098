#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clutil::detail {

/// Runs tasks in order on a thread that starts with the first one and sleeps between them.
class TaskThread {
 public:
  TaskThread() = default;
  /// Runs the remaining tasks first.
  ~TaskThread();

  /// `task` must not throw. It is destroyed before the next one starts.
  void Post(std::function<void()> task);

 private:
  void Serve();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace clutil::detail
