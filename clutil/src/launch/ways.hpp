#pragma once

// The ways in which a device may run a launch, as its `Tuner` needs them.

#include <optional>
#include <string>
#include <vector>

#include "clutil/src/launch/launch.hpp"
#include "scheduler/src/tuner.hpp"

namespace clutil::detail {

/// The variants that a device can run, in order.
std::vector<std::string> UsableVariants(const Launch& launch, size_t device);

/// How a device runs a way; nothing if it cannot.
std::optional<Target> TargetFor(const Launch& launch, size_t device, const Way& way);

/// Whether arrays that were placed for the one serve the other as well.
bool SamePlacement(const Target& a, const Target& b);

/// The ways to try against `best`: other variants, then other groups, then copies.
std::vector<Rival> RivalsOf(const Launch& launch, size_t device, const Way& best);

/// What a way changes beside the variant, in words; empty if nothing.
std::string TuningText(const Launch& launch, size_t device, const Way& way);

}  // namespace clutil::detail
