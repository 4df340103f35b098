#pragma once

#include <span>
#include <string>

#include "tools/report/series.hpp"
#include "tools/text/json.hpp"

namespace clutil::tools {

/// For a terminal: the first few series.
std::string SummaryText(std::span<const Series> all);

Json SummaryJson(const Series& series);

}  // namespace clutil::tools
