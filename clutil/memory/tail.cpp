#include "memory/tail.hpp"

#include <string>
#include <utility>

namespace clutil::detail {

void Tail::Precede(cl_command_queue queue) const {
  if (queue == queue_ || ended()) return;
  Event::Enqueue("follow an earlier loop", kernels_.back(), clEnqueueMarkerWithWaitList, queue);
}

std::shared_ptr<const Tail> TailWatcher::Watch(std::span<const Event> kernels,
                                               cl_command_queue queue,
                                               std::vector<std::shared_ptr<const void>> windows) {
  auto tail = std::make_shared<Tail>(kernels, queue);
  const std::scoped_lock lock(mutex_);
  waiter_.Post([this, tail, windows = std::move(windows)]() mutable { Await(*tail, windows); });
  last_ = tail;
  if (!under_way_) under_way_.emplace();
  return tail;
}

void TailWatcher::Await(Tail& tail, std::vector<std::shared_ptr<const void>>& windows) {
  try {
    for (size_t i = tail.kernels_.size(); i > 0; --i) tail.kernels_[i - 1].Wait(quirks_);
  } catch (const DriverError& error) {
    tail.fault_.emplace(std::string("in an earlier loop, ") + error.what(), error.status());
    FinishWhateverFailed(tail.queue_);
  }
  windows.clear();
  const std::scoped_lock lock(mutex_);
  if (tail.fault_) faults_.push_back(*tail.fault_);
  tail.ending_.set_value();
  if (last_.get() != &tail) return;
  last_.reset();
  under_way_.reset();
}

void TailWatcher::Drain(Deadline until) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Tail> last = last_;
  lock.unlock();
  if (!last || health_.Stuck()) return;
  if (until == kNoDeadline) return last->Wait();
  if (last->ended_.wait_until(until) == std::future_status::ready) return;
  health_.KeepUntilDrained(nullptr, last->ended_, Clock::now());
  GiveUp();
}

void TailWatcher::GiveUp() {
  const std::scoped_lock lock(mutex_);
  under_way_.reset();
}

std::vector<DriverError> TailWatcher::TakeFaults() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(faults_, {});
}

}  // namespace clutil::detail
