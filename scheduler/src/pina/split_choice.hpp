#pragma once

// How to run a loop whose data goes home: on one device, in shares, or chunk by chunk.

#include <cstddef>
#include <optional>
#include <span>

#include "scheduler/pina/shares.hpp"

namespace clutil::detail {

/// The usable device expected to run the whole loop soonest. Models are by device.
size_t FastestAlone(const LoopState& loop, std::span<const DeviceModel* const> models);

/// The shares, which may be one for a single device; none if the loop is best run chunk by chunk.
std::optional<Shares> ChooseShares(const LoopState& loop, const LoopModel& model);

/// Shares that measure a device which is due for a retry, if the loop is too brief for chunks to do
/// that.
std::optional<Shares> RetryShares(const LoopState& loop, const LoopModel& model, size_t due);

/// Lower bounds on the loop's time, to which `SplitCost`s are added.
Seconds TimeInShares(const LoopState& loop, const LoopModel& model);
Seconds TimeInChunks(const LoopState& loop, const LoopModel& model);

}  // namespace clutil::detail
