#pragma once

// The configurations in which a device may run a launch, as its `Tuner` needs them.

#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "scheduler/tuner.hpp"

namespace clutil::detail {

/// The variants that a device can run, in order.
std::vector<std::string> UsableVariants(const Launch& launch, size_t device);

/// How a device runs a configuration; nothing if it cannot.
std::optional<Target> TargetFor(const Launch& launch, size_t device, const LaunchConfig& config);

/// Whether arrays that were placed for the one serve the other as well.
bool SamePlacement(const Target& a, const Target& b);

/// The configurations to try against `best`: other variants, then other groups, then copies.
std::vector<Alternative> AlternativesTo(const Launch& launch, size_t device,
                                        const LaunchConfig& best);

/// What a configuration changes beside the variant, in words; empty if nothing.
std::string TuningText(const Launch& launch, size_t device, const LaunchConfig& config);

}  // namespace clutil::detail
