#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>

#include "clutil/src/executor/task_thread.hpp"

namespace clutil::detail {

/// Threads that help whoever has work to share. They start when first needed. Thread-safe.
class Crew {
 public:
  /// Calls `task(0)` to `task(tasks - 1)`, which must not throw, on up to so many threads, the
  /// caller's among them. A thread that is busy or slow to wake holds nobody up.
  void Run(size_t threads, size_t tasks, const std::function<void(size_t)>& task);

 private:
  std::mutex mutex_;
  std::deque<TaskThread> assistants_;
};

}  // namespace clutil::detail
