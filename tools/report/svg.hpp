#pragma once

#include <string>

#include "scheduler/src/trace.hpp"

namespace clutil::tools {

/// A loop's timeline, and its indices coloured by device. Legible on light and on dark pages.
std::string TimelineSvg(const detail::TracedLoop& loop);

}  // namespace clutil::tools
