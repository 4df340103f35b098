#pragma once

#include <algorithm>

#include "clutil/scheduler/chunk_record.hpp"
#include "devices/event.hpp"

namespace clutil::detail {

using Deadline = Clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

/// Tells time from the start of a loop.
class Stopwatch {
 public:
  Seconds Now() const { return At(Clock::now()); }
  Seconds At(Clock::time_point moment) const { return moment - start_; }
  Stage StageOf(Period period) const {
    return {At(period.begin), At(period.end), period.end - period.begin};
  }
  /// `kNoDeadline` for a time near the end of the clock, or beyond.
  Clock::time_point Moment(Seconds time) const {
    if (time > At(kNoDeadline) / 2) return kNoDeadline;
    return start_ + std::chrono::ceil<Clock::duration>(time);
  }

 private:
  Clock::time_point start_ = Clock::now();
};

/// Adds a later part to a stage, which may be empty so far.
inline void Extend(Stage& stage, const Stage& part) {
  if (part.end == Seconds::zero()) return;
  if (stage.end == Seconds::zero()) stage.begin = part.begin;
  stage.end = std::max(stage.end, part.end);
  stage.busy += part.busy;
}

}  // namespace clutil::detail
