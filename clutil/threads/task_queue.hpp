#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include "threads/thread_pool.hpp"

namespace clutil::detail {

/// Runs tasks one at a time and in order, on a pool. It has no thread while it is empty.
/// Thread-safe.
class TaskQueue {
 public:
  explicit TaskQueue(std::shared_ptr<ThreadPool> pool) : pool_(std::move(pool)) {}
  TaskQueue() : TaskQueue(ThreadPool::Shared()) {}
  ~TaskQueue() { Wait(); }

  /// `task` must not throw. It is destroyed before the next one starts.
  void Post(std::function<void()> task);
  /// The same for a task that has a result, or throws.
  template <class Task>
  auto Async(Task task) {
    const auto packaged = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
    auto result = packaged->get_future();
    Post([packaged] { (*packaged)(); });
    return result;
  }
  /// Until it is empty.
  void Wait();

 private:
  void RunAll();

  const std::shared_ptr<ThreadPool> pool_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<std::function<void()>> tasks_;  // the first is running
};

}  // namespace clutil::detail
