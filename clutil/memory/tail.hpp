#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "devices/event.hpp"
#include "devices/process.hpp"
#include "memory/health.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail {

/// Kernels that their loop has not waited for. They touch only windows of `Array`s, and whatever
/// uses those bytes next finds out whether they succeeded. Thread-safe.
class Tail {
 public:
  Tail(std::span<const Event> kernels, cl_command_queue queue)
      : kernels_(kernels.begin(), kernels.end()), queue_(queue) {}

  /// Makes the next commands of an in-order queue follow it.
  void Precede(cl_command_queue queue) const;
  void Wait() const { ended_.wait(); }
  void WaitUntil(Deadline until) const { ended_.wait_until(until); }
  bool ended() const { return ended_.wait_for(Seconds::zero()) == std::future_status::ready; }
  /// Once it has ended: why it failed, if it did.
  const std::optional<DriverError>& fault() const { return fault_; }

 private:
  friend class TailWatcher;

  const std::vector<Event> kernels_;
  cl_command_queue queue_;
  std::optional<DriverError> fault_;
  std::promise<void> ending_;
  const std::shared_future<void> ended_ = ending_.get_future();
};

/// Waits for a device's tails, in the background. Thread-safe.
class TailWatcher {
 public:
  TailWatcher(const Quirks& quirks, Health& health) : quirks_(quirks), health_(health) {}

  /// `windows` are kept until the kernels have ended.
  std::shared_ptr<const Tail> Watch(std::span<const Event> kernels, cl_command_queue queue,
                                    std::vector<std::shared_ptr<const void>> windows);
  /// Waits for those that are running, unless the device is stuck. If they have not ended by then,
  /// it is stuck, and hung, until they do.
  void Drain(Deadline until);
  /// The device is silent, so `exit` is not to wait for it.
  void GiveUp();
  /// Those since the last call.
  std::vector<DriverError> TakeFaults();

 private:
  void Await(Tail& tail, std::vector<std::shared_ptr<const void>>& windows);

  const Quirks quirks_;
  Health& health_;
  std::mutex mutex_;
  std::shared_ptr<const Tail> last_;  // unless all have ended, which they do in order
  std::optional<UnderWay> under_way_;
  std::vector<DriverError> faults_;
  TaskQueue waiter_;
};

}  // namespace clutil::detail
