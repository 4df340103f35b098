#pragma once

// One unbroken share for each device, sized from the model alone to end together.

#include <cstddef>
#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/step.hpp"

namespace clutil::detail {

/// For each device, the indices that it is to run.
using Shares = std::vector<RangeSet>;

inline double Items(const LoopState& loop, uint64_t indices) {
  return static_cast<double>(indices) * static_cast<double>(loop.items_per_index);
}

/// Of a device that takes part only if it is usable and measured.
ShareCost CostOf(const LoopState& loop, size_t device, const DeviceModel& model);
/// By device.
std::vector<ShareCost> CostsOf(const LoopState& loop, const LoopModel& model);

/// The device that would run all of the loop soonest. Some device is able.
size_t BestAlone(std::span<const ShareCost> costs);

/// Shares for the devices that gain by one, if splitting the loop takes `hand_off` more. They keep
/// the order of the devices' homes, so that little has to move. None if no device is able.
Shares BalancedShares(const LoopState& loop, std::span<const ShareCost> costs, Seconds hand_off);

/// How many devices have one.
size_t CountBusy(const Shares& shares);
/// Until the last share ends, with no hand-off and no data to move first.
Seconds TimeOf(const LoopState& loop, std::span<const ShareCost> costs, const Shares& shares);

}  // namespace clutil::detail
