#pragma once

#include <string>
#include <vector>

#include "trace_report/series.hpp"
#include "trace_report/steps.hpp"

namespace clutil::tools {

/// What went wrong, then each loss that matters with its remedy, the largest first. Never empty.
std::vector<std::string> Advise(const Series& series);
std::vector<std::string> Advise(const Steps& steps);

}  // namespace clutil::tools
