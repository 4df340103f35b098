#pragma once

#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/policy.hpp"

// What the policies that measure nothing have in common.
namespace clutil::detail {

/// One chunk running and one behind it hide the launch latency; more only commit work early.
inline constexpr size_t kFixedQueueDepth = 2;

/// A watched loop has at least this many chunks: progress then moves by about 3% at a time.
inline constexpr uint64_t kWatchedChunks = 32;

/// With no times to go by, a job's chunks are kept short in the same way.
inline bool WantsShortChunks(const LoopState& loop) {
  return loop.watched || loop.longest_chunk != Seconds::max();
}

/// Marks a policy that promises the same split on every run, so that lateness must move no work.
struct RepeatableSplit {};

}  // namespace clutil::detail
