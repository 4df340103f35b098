#pragma once

// What several parts of the policy take to be true of machines.

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// What a chunk costs in the host's time and in gaps between launches.
inline constexpr Seconds kChunkOverhead{100e-6};
/// What a prompt host takes to hear of a chunk's end and start another. Nothing shorter is worth a
/// chunk of its own, or worth waiting for.
inline constexpr Seconds kReactionTime{0.5e-3};
/// A kernel shorter than this may be mostly its launch.
inline constexpr Seconds kLaunchTime = 2 * kChunkOverhead;
/// Chunks are too coarse to measure a device within a loop that is shorter than this.
inline constexpr Seconds kBriefLoop = 4 * kReactionTime;
/// Displays freeze, and watchdogs begin to count, while a kernel runs.
inline constexpr Seconds kLongestChunk{0.1};
/// Timers may report 0 for a kernel shorter than this.
inline constexpr Seconds kTimerResolution{1e-6};

/// A gain below this share of the time is within the noise of measuring it.
inline constexpr double kNoise = 0.03;
/// The weight of one timing in a settled estimate, which halves the noise.
inline constexpr double kSmoothing = 0.35;
/// A timing that differs by more than this factor may be a change, and is not averaged in.
inline constexpr double kJump = 1.25;
/// A loop that is this many times dearer or cheaper than its model has other data.
inline constexpr double kOtherData = 2;
/// So many launches that each fill a device show its rate.
inline constexpr double kWidthsToMeasure = 4;

}  // namespace clutil::detail
