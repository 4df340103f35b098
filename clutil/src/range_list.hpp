#pragma once

#include <span>
#include <string>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

/// For a message: "[0, 64), [128, 256)", and only the start of a long list.
std::string ListRanges(std::span<const Range> ranges);

}  // namespace clutil::detail
