#pragma once

#include <string>

#include "report/trace.hpp"

namespace clutil::detail {

/// A loop's timeline, and any indices coloured by device. Legible on light and on dark pages.
std::string TimelineSvg(const TracedLoop& loop);

}  // namespace clutil::detail
