#pragma once

#include <span>
#include <string>

#include "text/json.hpp"
#include "trace_report/series.hpp"
#include "trace_report/steps.hpp"

namespace clutil::tools {

/// For a terminal: the first few series.
std::string SummaryText(std::span<const Series> all);

Json SummaryJson(const Series& series);

std::string SummaryText(const Steps& steps);
Json SummaryJson(const Steps& steps);

}  // namespace clutil::tools
