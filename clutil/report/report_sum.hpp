#pragma once

#include "clutil/report.hpp"

namespace clutil::detail {

/// Adds a loop to the sum of earlier ones on the same devices, which stays bounded in size.
void AddToSum(const Report& loop, Report& sum);

}  // namespace clutil::detail
