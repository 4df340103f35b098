#include "devices/event.hpp"

#include <algorithm>
#include <thread>

namespace clutil::detail {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;

// The shortest sleep on Linux lasts about this long, so it would only delay a shorter command.
constexpr microseconds kShortestSleep{60};
// Sleeping for this fraction of the time waited so far notices the end at most 3% late.
constexpr int kSleepDivisor = 32;
// Bounds that delay for long commands, at a thousand cheap polls a second.
constexpr microseconds kLongestSleep{1000};
// Device and host clocks drift and tick differently, but not by this much within one command.
constexpr microseconds kClockTolerance{2000};

}  // namespace

cl_int Event::Status() const {
  return Query<cl_int>(clGetEventInfo, handle_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void Event::Wait(const Quirks& quirks) const {
  if (!handle_) return;
  if (quirks.waits_spin) {
    const auto start = Clock::now();
    while (pending()) {
      const auto waited = Clock::now() - start;
      if (waited < kShortestSleep) continue;
      std::this_thread::sleep_for(std::min<nanoseconds>(waited / kSleepDivisor, kLongestSleep));
    }
  }
  // Polling alone does not synchronise memory, and some drivers report failure only in the status.
  cl_event raw = handle_.get();
  const cl_int waited = clWaitForEvents(1, &raw);
  Check(std::min(Status(), CL_COMPLETE), action_);
  Check(waited, action_);
}

std::optional<Period> PeriodOf(cl_event event, Clock::time_point enqueued) {
  cl_ulong queued = 0;
  cl_ulong start = 0;
  cl_ulong end = 0;
  const auto read = [&](cl_profiling_info name, cl_ulong& time) {
    return clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr) == CL_SUCCESS;
  };
  if (!read(CL_PROFILING_COMMAND_QUEUED, queued) || !read(CL_PROFILING_COMMAND_START, start) ||
      !read(CL_PROFILING_COMMAND_END, end) || start < queued || end < start || end == 0) {
    return std::nullopt;
  }
  const nanoseconds longest = Clock::now() - enqueued + kClockTolerance;
  if (end - queued > static_cast<cl_ulong>(longest.count())) return std::nullopt;
  return Period{enqueued + nanoseconds(start - queued), enqueued + nanoseconds(end - queued)};
}

void Drain(cl_command_queue queue, const Quirks& quirks) {
  if (quirks.waits_spin) {
    const Event last = Event::Enqueue("finish a queue", {}, clEnqueueMarkerWithWaitList, queue);
    Flush(queue);
    last.Wait(quirks);
  }
  Check(clFinish(queue), "finish a queue");
}

}  // namespace clutil::detail
