#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "clutil/devices/handle.hpp"
#include "devices/calls.hpp"
#include "devices/quirks.hpp"

namespace clutil::detail {

using Clock = std::chrono::steady_clock;

/// When a command ran, on the host's clock.
struct Period {
  Clock::time_point begin;
  Clock::time_point end;
};

/// When a finished command ran; nothing if the driver's times are missing or impossible.
std::optional<Period> PeriodOf(cl_event event, Clock::time_point enqueued);

/// An enqueued command.
class Event {
 public:
  Event() = default;

  /// Calls a `clEnqueue…` function, adding its last three arguments so that the command follows
  /// `after`, which may be empty. The command starts only once its queue is flushed.
  template <class Call, class... Arguments>
  static Event Enqueue(std::string_view action, const Event& after, Call call,
                       Arguments... arguments) {
    Event event;
    event.enqueued_ = Clock::now();
    cl_event wait = after.handle_.get();
    cl_event raw = nullptr;
    Check(call(Passed(arguments)..., wait ? 1U : 0U, wait ? &wait : nullptr, &raw), action);
    event.handle_ = Handle<cl_event>::Adopt(raw);
    event.action_ = action;
    return event;
  }

  explicit operator bool() const { return static_cast<bool>(handle_); }
  /// Whether there is a command, and it has neither finished nor failed.
  bool pending() const { return handle_ && Status() > CL_COMPLETE; }

  /// Waits without spinning, and throws if the command failed. Its queue must have been flushed.
  void Wait(const Quirks& quirks) const;
  std::optional<Period> Profile() const { return PeriodOf(handle_.get(), enqueued_); }
  Clock::time_point enqueued() const { return enqueued_; }

 private:
  cl_int Status() const;

  Handle<cl_event> handle_;
  Clock::time_point enqueued_;
  std::string_view action_;  // always a literal
};

inline void Flush(cl_command_queue queue) { Check(clFlush(queue), "flush a queue"); }

/// Waits until a queue has let go of all memory, on a path that is already reporting an error.
inline void FinishWhateverFailed(cl_command_queue queue) noexcept {
  // A first failure may be the call's own, and leave the queue running.
  if (clFinish(queue) != CL_SUCCESS) clFinish(queue);
}

/// Waits for all commands of a queue, without spinning.
void Drain(cl_command_queue queue, const Quirks& quirks);

}  // namespace clutil::detail
