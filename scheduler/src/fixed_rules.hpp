#pragma once

#include <cstddef>
#include <cstdint>

// What the policies that measure nothing have in common.
namespace clutil::detail {

/// One chunk running and one behind it hide the launch latency; more only commit work early.
inline constexpr size_t kFixedQueueDepth = 2;

/// A watched loop has at least this many chunks: progress then moves by about 3% at a time.
inline constexpr uint64_t kWatchedChunks = 32;

/// Marks a policy that promises the same split on every run, so that lateness must move no work.
struct RepeatableSplit {};

}  // namespace clutil::detail
