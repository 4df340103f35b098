#pragma once

#include <cstdint>
#include <vector>

#include "report/trace.hpp"

namespace clutil::tools {

/// Where time went. Each moment counts once, under the first of these that applies.
struct TimeSpent {
  Seconds work{};       ///< In a kernel or a body.
  Seconds transfers{};  ///< Moving data.
  Seconds start{};      ///< Before the device's first kernel.
  Seconds tail{};       ///< After its last.
  Seconds idle{};       ///< Between two.

  Seconds total() const { return work + transfers + start + tail + idle; }
  void Add(const TimeSpent& other, double weight = 1);
};

/// One device's part in one or more runs of a loop.
struct DevicePart {
  uint64_t chunks = 0;
  double items = 0;
  uint64_t bytes_up = 0;
  uint64_t bytes_down = 0;
  Seconds setup{};
  TimeSpent time{};  ///< All 0 if it ran nothing.

  void Add(const DevicePart& other);
};

struct Losses {
  std::vector<DevicePart> devices;
  /// The devices' times, each weighed by its share of their speed, as a fast device's wait costs
  /// more. So `work` estimates how long the loop would take with nothing lost.
  TimeSpent time;

  void Add(const Losses& other);
};

Losses LossesOf(const detail::TracedLoop& loop);

}  // namespace clutil::tools
