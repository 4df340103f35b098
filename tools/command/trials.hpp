#pragma once

// What `tune` tries, and how it chooses.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::tools {

struct Timings {
  std::vector<Seconds> sorted;

  void Add(Seconds time);
  /// 0 is the fastest and 1 the slowest. Needs at least one time.
  Seconds Quantile(double share) const;
  Seconds median() const { return Quantile(0.5); }
};

/// One setting, and what became of it.
struct Trial {
  std::string policy;
  std::vector<size_t> devices;  ///< Indices, as `CLUTIL_DEVICES` takes them.
  Timings loops{};
  Timings program{};
  std::string problem{};  ///< Why it was given up.
};

struct UsedDevice {
  size_t index;
  std::string name;
  bool is_cpu;
};

/// Each policy on all devices, on all but the CPUs and on all but one; the first policy on each
/// device alone. Of larger sets with the same names only one is tried. The first trial is the
/// default.
std::vector<Trial> PlanTrials(std::span<const UsedDevice> devices,
                              std::span<const std::string> policies);

/// The fastest trial, unless the first is as fast within the noise. The first has no `problem`.
const Trial& Choose(std::span<const Trial> trials);

}  // namespace clutil::tools
