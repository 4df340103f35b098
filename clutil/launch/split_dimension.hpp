#pragma once

// Which dimension of a loop is cut into chunks. It is the last, unless the caller cannot tell.

#include <functional>
#include <optional>
#include <span>

#include "launch/array_plan.hpp"
#include "program/logical_kernel.hpp"

namespace clutil::detail {

/// Drops a loop's last dimensions while they have size 1, so that another is split. It keeps them
/// where the caller can see which that is: in a promise, a C++ variant, or what a stop leaves.
void DropUnitDimensions(LoopSettings& loop, const LogicalKernel& kernel,
                        std::span<const Argument> arguments);

/// For `DataPlan::better_split`. `footprint_of` evaluates the kernel for the loop cut another way.
std::optional<uint32_t> BetterSplit(
    const PlanRequest& request, const DataPlan& plan,
    const std::function<KernelFootprint(const Geometry&)>& footprint_of);

}  // namespace clutil::detail
