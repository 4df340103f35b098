#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "virtual_device/context.hpp"

namespace virtual_device {

class Queue;

/// The state of a command, or of a user event. All but the constant members need its context's
/// lock.
class Event : public ObjectOf<cl_event, CL_INVALID_EVENT> {
 public:
  using Callback = void (*)(cl_event, cl_int, void*);

  /// A user event has no queue.
  Event(std::shared_ptr<Context> owner, std::shared_ptr<Queue> own_queue, cl_command_type kind);

  /// Negative if it has failed.
  cl_int status() const { return status_; }
  bool ended() const { return status_ <= CL_COMPLETE; }
  /// In nanoseconds.
  cl_ulong TimeOf(cl_int status) const { return times_.at(static_cast<size_t>(status)); }

  void Advance(cl_int status);
  /// Has it called on another thread, once the event has reached `status` or has failed.
  void AddCallback(cl_int status, Callback callback, void* data);
  /// Has a queue look for work when the event ends.
  void AddDependant(std::weak_ptr<Queue> dependant) { dependants_.push_back(std::move(dependant)); }
  /// Until it has ended. Meanwhile the caller works for the event's queue.
  void Wait(std::unique_lock<std::mutex>& lock) const;

  const std::shared_ptr<Context> context;
  const std::shared_ptr<Queue> queue;
  const cl_command_type type;

 private:
  void PostCallbacks();

  cl_int status_ = CL_QUEUED;
  std::array<cl_ulong, CL_QUEUED + 1> times_{};  // by status
  std::multimap<cl_int, std::pair<Callback, void*>, std::greater<>> callbacks_;
  std::vector<std::weak_ptr<Queue>> dependants_;
};

}  // namespace virtual_device
