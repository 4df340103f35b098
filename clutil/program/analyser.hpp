#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "devices/program_cache.hpp"
#include "devices/source_tree.hpp"
#include "footprint/summary.hpp"

namespace clutil::detail {

/// What the analyser has made of a program.
struct ProgramSummary {
  std::vector<footprint::Summary> kernels;
  std::string failure;  ///< Why there are none, if so.
};

/// The two programs that summarise kernels: clang makes bitcode, and a helper reads that.
struct Analyser {
  /// Those that the library was built with. It carries the helper inside itself, so that a program
  /// finds it however it was linked and wherever it is moved.
  static Analyser BuiltIn();
  static Analyser None(std::string reason) { return {.why_none = std::move(reason)}; }

  /// `prelude` is to define the macros as a device does. Never throws `Error`.
  ProgramSummary Summarise(const SourceTree& source, const std::string& prelude,
                           uint32_t address_bits, const ProgramCache& cache) const;

  std::string why_none{};  ///< Empty if there is one.
  std::string clang{};
  std::string_view helper{};  ///< The bytes of its executable file.
  /// For each of the two. A large library of kernels needs about a tenth of either.
  std::chrono::milliseconds time_limit = std::chrono::seconds(20);
  uint64_t memory_limit = uint64_t{4} << 30;
};

}  // namespace clutil::detail
