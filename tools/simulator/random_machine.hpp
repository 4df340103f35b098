#pragma once

#include <cstdint>

#include "scheduler/machine.hpp"

namespace clutil::detail {

/// One of an endless family of machines, with a loop that takes it roughly `duration`: 1 to 8
/// devices in any order and up to 10,000 times apart in speed, with costs that are flat, shared or
/// each device's own, thin links, wide devices, noise and changes of speed.
Machine RandomMachine(uint64_t seed, Seconds duration = Seconds(1));

}  // namespace clutil::detail
