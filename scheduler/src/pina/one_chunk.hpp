#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/model.hpp"

// Loops that run as one chunk. The time to decide and learn is part of theirs, so nothing here
// looks at cells. `priors` has an entry for each of the loop's devices.
namespace clutil::detail {

/// The time that the whole loop would take a measured device as one chunk.
Seconds OneChunkTime(const LoopState& loop, const DeviceModel& model);

/// The usable device expected to run the whole loop soonest.
size_t FastestAlone(const LoopState& loop, std::span<const DeviceModel* const> priors);

/// The device to run the whole loop as one chunk, if splitting it would not pay.
std::optional<size_t> OneChunkDevice(const LoopState& loop,
                                     std::span<const DeviceModel* const> priors);

/// Brings a device's model up to date with a chunk that was the whole loop.
void LearnFromOneChunk(const LoopState& loop, const ChunkRecord& chunk, DeviceModel& model);

}  // namespace clutil::detail
