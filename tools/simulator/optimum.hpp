#pragma once

#include "scheduler/machine.hpp"

namespace clutil::detail {

/// A lower bound on the loop's time: that of a schedule with full knowledge, infinitely divisible
/// work, no latency or interference, and perfect overlap, on the devices that never fail.
Seconds Optimum(const Machine& machine);

}  // namespace clutil::detail
