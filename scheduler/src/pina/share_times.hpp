#pragma once

#include <cstdint>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// The chunks of a device's planned share, taken together. The time to learn from them is part of a
/// short loop's, so they say nothing of single cells.
struct ShareTimes {
  uint64_t indices = 0;
  uint64_t at_home = 0;
  Seconds setup{};
  Seconds upload{};
  Seconds kernel{};
  Seconds download{};
  Seconds assigned = Seconds::max();
  Seconds finished{};

  void Add(const LoopState& loop, const ChunkRecord& chunk);
  /// Brings the device's model up to date.
  void Update(const LoopState& loop, const DeviceState& device, DeviceModel& model) const;
};

}  // namespace clutil::detail
