#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace clutil::detail {

/// What one file of OpenCL C mentions outside its comments and literals, in every `#if` branch.
/// The driver does the preprocessing; this only tells what a build may depend on.
struct Scan {
  std::vector<std::string> includes;
  std::set<std::string, std::less<>> identifiers;
  /// The result of a build may depend on something else: a computed include, the date.
  bool open_ended = false;
};

Scan ScanText(std::string_view text);

}  // namespace clutil::detail
