#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

// Carrying models from one loop to the next.
namespace clutil::detail {

/// Loops run this many times as long as a retry may take between retries, which so cost under 2%.
inline constexpr double kRunsPerRetry = 50.0;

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

/// What splitting costs, and which devices to leave out, has to be found anew for another class.
void ChangeSizeClass(int size_class, LoopModel& model);

/// A device's part in a finished loop.
struct DeviceRun {
  Seconds loop_time{};
  bool held_back = false;
  bool brief = false;  ///< It is a CPU, in a loop that can retry it by a share.
};

/// Counts a finished loop towards a device's retry, or starts the count again.
void CountTowardsRetry(const DeviceRun& run, DeviceModel& model);
/// The same for a way of splitting that the loop has not used.
void CountTowardsRetry(Seconds loop_time, SplitCost& cost);
/// Counts calls that have repeated a loop's chunks without its policy: their time, and that of each
/// device's kernels.
void CountRepeats(Seconds time, std::span<const Seconds> kernels, LoopModel& model);

}  // namespace clutil::detail
