#pragma once

#include <string>

#include "check/experiment.hpp"

namespace clutil::detail {

/// What one variant made of a launch's data.
struct VariantResult {
  std::string variant;
  Snapshot contents;
};

/// Throws `Error` if two variants' results differ by more than the kernel's tolerance. Returns a
/// note on what could not be compared; empty if all was.
std::string CheckAgreement(const Experiment& experiment, const VariantResult& a,
                           const VariantResult& b);

}  // namespace clutil::detail
