#pragma once

#include <span>
#include <string>

#include "trace_report/series.hpp"

namespace clutil::tools {

/// One HTML file that needs no other. `notice` is shown at its top, unless empty.
std::string Page(const std::string& title, const std::string& notice, std::span<const Series> all);

}  // namespace clutil::tools
