#include "clutil/src/executor/crew.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <system_error>

namespace clutil::detail {
namespace {

// An assistant may wake only after the last task has ended, so it shares ownership.
struct Shift {
  Shift(size_t count, const std::function<void(size_t)>& action) : tasks(count), task(action) {}

  void Work() {
    for (size_t index = 0; (index = next++) < tasks;) {
      task(index);
      const std::scoped_lock lock(mutex);
      if (++done == tasks) finished.notify_one();
    }
  }

  const size_t tasks;
  const std::function<void(size_t)>& task;
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::condition_variable finished;
  size_t done = 0;
};

}  // namespace

void Crew::Run(size_t threads, size_t tasks, const std::function<void(size_t)>& task) {
  const auto shift = std::make_shared<Shift>(tasks, task);
  try {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i + 1 < std::min(threads, tasks); ++i) {
      if (i == assistants_.size()) assistants_.emplace_back();
      assistants_[i].Post([shift] { shift->Work(); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  shift->Work();
  std::unique_lock lock(shift->mutex);
  shift->finished.wait(lock, [&] { return shift->done == tasks; });
}

}  // namespace clutil::detail
