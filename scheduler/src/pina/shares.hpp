#pragma once

#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/model.hpp"

// Splitting a loop whose data stays on the devices. Models are by device, as in `loop.devices`.
namespace clutil::detail {

/// For each device, the indices that it is to run, in order.
using Shares = std::vector<std::vector<Range>>;

/// One unbroken share for each measured device that helps, sized to end together. They keep the
/// order of the devices' homes, so that little has to move.
Shares BalancedShares(const LoopState& loop, std::span<const DeviceModel> models);

/// The devices' homes; empty unless those of usable, measured devices cover the loop.
Shares HomeShares(const LoopState& loop, std::span<const DeviceModel> models);

/// How long the loop takes once all data is where these shares need it.
Seconds SettledTime(const LoopState& loop, std::span<const DeviceModel> models,
                    const Shares& shares);

/// How long it takes to get the data there from the devices' homes.
Seconds MovingTime(const LoopState& loop, std::span<const DeviceModel> models,
                   const Shares& shares);

/// How many of these indices are among those.
uint64_t Common(std::span<const Range> these, std::span<const Range> those);

}  // namespace clutil::detail
