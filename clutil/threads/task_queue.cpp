#include "threads/task_queue.hpp"

namespace clutil::detail {

void TaskQueue::Post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  try {
    if (tasks_.size() == 1) pool_->Post([this] { RunAll(); });
  } catch (...) {
    tasks_.clear();
    throw;
  }
}

void TaskQueue::Wait() {
  std::unique_lock lock(mutex_);
  emptied_.wait(lock, [&] { return tasks_.empty(); });
}

void TaskQueue::RunAll() {
  std::unique_lock lock(mutex_);
  for (; !tasks_.empty(); tasks_.pop_front()) {
    std::function<void()>& task = tasks_.front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
  emptied_.notify_all();
}

}  // namespace clutil::detail
