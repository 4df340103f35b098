#pragma once

// Footprints in words, for reports and errors.

#include <string>

#include "launch/array_plan.hpp"

namespace clutil::detail {

/// Why an array keeps a loop on one device.
enum class Confinement : uint8_t { kNone, kPromised, kSynchronised, kOverlappingWrites };

/// Those of all its parameters.
std::string NameOfArray(const Signature& kernel, const ArrayPlan& array);
/// What was found, and the promise that would help, if any would.
std::string AccessText(const std::string& name, const ArrayPlan& array, Confinement confinement,
                       const Geometry& loop);
/// For the devices that are left out. Empty for `kNone`.
std::string ConfinementText(const std::string& name, const ArrayPlan& array,
                            Confinement confinement);
std::string OverrunText(const ArrayFootprint& footprint, uint64_t array_bytes,
                        uint64_t element_bytes);

}  // namespace clutil::detail
