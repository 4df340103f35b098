#pragma once

// The footprint of a launch: that of every variant, as every device compiles it.

#include <list>
#include <span>
#include <string>

#include "footprint/footprint.hpp"
#include "launch/variant_layout.hpp"

namespace clutil::detail {

/// It points into the arguments.
footprint::Call CallOf(const Geometry& loop, const Geometry& grid, uint64_t tile,
                       std::span<const Argument> arguments);

/// What is certain in it is so of the `running` indices. They are not empty.
KernelFootprint FootprintOf(const LogicalKernel& kernel, const std::list<VariantLayout>& layouts,
                            const Geometry& loop, std::span<const Argument> arguments,
                            Range running);

/// Differs between any two launches of a kernel whose footprints or promises do.
std::string FootprintKey(const LogicalKernel& kernel, const std::list<VariantLayout>& layouts,
                         const Geometry& loop, std::span<const Argument> arguments);

}  // namespace clutil::detail
