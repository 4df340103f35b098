#include "compat/caller.hpp"

#include <utility>

#include "threads/task_queue.hpp"

namespace clutil::compat {

void Caller::ServeDuring(const std::function<void()>& job) {
  std::packaged_task<void()> whole(job);
  std::future<void> result = whole.get_future();
  detail::TaskQueue other_thread;
  other_thread.Post([&] {
    whole();
    Post({});
  });
  for (;;) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    if (!task.valid()) return result.get();
    task();
  }
}

void Caller::Call(const std::function<void()>& task) {
  std::packaged_task<void()> packaged(task);
  std::future<void> result = packaged.get_future();
  Post(std::move(packaged));
  result.get();
}

void Caller::Post(std::packaged_task<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

}  // namespace clutil::compat
