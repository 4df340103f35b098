#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace clutil::detail {

/// What one file of OpenCL C mentions outside its comments and literals, in every `#if` branch.
/// The driver does the preprocessing; this only tells what a build may depend on.
struct Scan {
  using Words = std::set<std::string, std::less<>>;

  /// Stands among a macro's words if it may make new ones.
  static constexpr std::string_view kPastes = "##";

  /// Whether it is like `__has_builtin`. A use of such an operator is also one word, with its
  /// operand.
  static bool IsFeatureTest(std::string_view word) {
    return word.starts_with("__has_") || word.starts_with("__is_");
  }

  std::vector<std::string> includes;
  Words identifiers;
  Words tested;  ///< Those in `#if` and its kin.
  std::map<std::string, Words, std::less<>>
      macros;  ///< For each one defined or undefined, its words.
  /// The result of a build may depend on something else: a computed include, the date.
  bool open_ended = false;
};

Scan ScanText(std::string_view text);

}  // namespace clutil::detail
