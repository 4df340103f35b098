#pragma once

#include <string>
#include <vector>

#include "tools/report/series.hpp"

namespace clutil::tools {

/// What went wrong, then each loss that matters with its remedy, the largest first. Never empty.
std::vector<std::string> Advise(const Series& series);

}  // namespace clutil::tools
