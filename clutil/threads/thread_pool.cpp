#include "threads/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <utility>

#include "devices/process.hpp"

namespace clutil::detail {

std::shared_ptr<ThreadPool> ThreadPool::Shared() {
  static std::mutex mutex;
  // Never freed, as a runtime may be made after static objects have ended.
  static auto& known = *new std::weak_ptr<ThreadPool>;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<ThreadPool> pool = known.lock();
  if (!pool) known = pool = {new ThreadPool, DeleteUnlessForked()};
  return pool;
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Post(std::function<void()> task, const void* owner) {
  {
    const std::scoped_lock lock(mutex_);
    if (idle_ == tasks_.size()) {
      threads_.emplace_back(&ThreadPool::Serve, this);
      ++idle_;
    }
    tasks_.push_back({std::move(task), owner});
  }
  posted_.notify_one();
}

void ThreadPool::Serve() {
  const LibraryCode code;
  for (std::unique_lock lock(mutex_);; ++idle_) {
    posted_.wait(lock, [&] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front().run);
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

void ThreadPool::ForEach(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::exception_ptr error;
  std::condition_variable helper_ended;
  size_t posted = 0;
  size_t ended = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < count;) {
      try {
        task(index);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (!error) error = std::current_exception();
      }
    }
  };
  const auto help = [&] {
    work();
    const std::scoped_lock lock(mutex_);
    ++ended;
    helper_ended.notify_one();
  };
  try {
    for (; posted + 1 < std::min(threads, count); ++posted) Post(std::ref(help), &next);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  work();
  std::unique_lock lock(mutex_);
  posted -= std::erase_if(tasks_, [&](const Task& waiting) { return waiting.owner == &next; });
  helper_ended.wait(lock, [&] { return ended == posted; });
  if (error) std::rethrow_exception(error);
}

}  // namespace clutil::detail
