#pragma once

#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/plan.hpp"
#include "scheduler/pina/speed_estimator.hpp"

namespace clutil::detail {

/// The items that fill a device, going only by what it reports.
double NominalWidth(const DeviceState& device);

/// Whether to try half of a device's smallest chunk, in case that fills it too.
bool WorthHalving(const Width& width, double price, Seconds shortest, Seconds loop_time);

/// Whether the device holds a chunk whose size is unlike that of the last one measured.
bool OnTrial(const DeviceState& device, const SpeedEstimator& estimator);

/// The size in indices of the first chunk of a device about which nothing is known.
uint64_t FirstChunkSize(const LoopState& loop, size_t device);

/// What matters in sizing a measured device's next chunk.
struct Sizing {
  const LoopState& loop;
  const DeviceState& device;
  const Grid& grid;
  const SpeedEstimator& estimator;
  const DevicePlan& plan;
  Range place;             ///< From `ChoosePlace`.
  bool alone = false;      ///< No other device can be waiting for this one at the end.
  bool may_halve = false;  ///< As `WorthHalving` says.
  bool stays = false;      ///< The chunk follows on from the device's last.
  Seconds loop_time{};     ///< From the start to the common finish.
  Seconds slack{};  ///< How long its slowest stage may be, for it to end by the common finish.
};

/// In indices, at most those of the place.
uint64_t ChunkSize(const Sizing& sizing);

}  // namespace clutil::detail
