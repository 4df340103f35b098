#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/model.hpp"

// Carrying models from one loop to the next.
namespace clutil::detail {

/// The model of a device about which nothing is known.
const DeviceModel& BlankModel();

/// Each of the loop's devices' part of `prior`, which may be null, or else `BlankModel()`.
std::vector<const DeviceModel*> MatchDevices(const LoopState& loop, const LoopModel* prior);

/// A model that begins with copies of `matched`, and goes on with the rest of `prior`.
LoopModel CarryOver(const LoopState& loop, std::span<const DeviceModel* const> matched,
                    const LoopModel* prior);

/// Gives `model`, which began as `CarryOver`, what `latest` knows of the devices that are not
/// usable.
void KeepUnused(const LoopState& loop, const LoopModel& latest, LoopModel& model);

/// Whether a device has been held back for so long that it should be measured afresh.
inline bool DueForRetry(const DeviceModel& model) { return model.retry_in < Seconds::zero(); }

inline void MakeDueForRetry(DeviceModel& model) { model.retry_in = Seconds(-1); }

/// Counts a finished loop towards a device's retry, or starts the count again.
void CountTowardsRetry(Seconds loop_time, bool held_back, DeviceModel& model);

}  // namespace clutil::detail
