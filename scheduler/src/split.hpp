#pragma once

// Cutting a loop on its grain.

#include <vector>

#include "clutil/scheduler/policy.hpp"

namespace clutil::detail {

/// The least range around `range`, which lies in the loop, that a chunk may have.
Range WidenToGrain(const LoopState& loop, Range range);

/// Consecutive shares in proportion to `weights`, of which at least one is positive.
/// They begin at multiples of `grain`, which is itself one of the loop's grain.
std::vector<Range> SplitInProportion(const LoopState& loop, std::vector<double> weights,
                                     uint64_t grain);

}  // namespace clutil::detail
