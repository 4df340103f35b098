#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "footprint/call.hpp"
#include "footprint/pattern.hpp"
#include "footprint/summary.hpp"

namespace clutil::detail {

/// What a kernel does with one array in one loop. Each text names a line of the source, and is
/// empty where there is nothing to say.
struct ArrayFootprint {
  AccessPatterns reads;   ///< What it may read.
  AccessPatterns writes;  ///< What it may write.
  Range overwritten;      ///< Bytes that the whole loop certainly writes.
  uint64_t alignment = 1;
  AtomicOp reduction;  ///< If the kernel does nothing with the array but apply this.

  std::string why_reads_anywhere;
  std::string why_writes_anywhere;
  std::string possible_write;
  std::string certain_write;
  std::string synchronisation;  ///< An atomic or volatile access.
  std::string certain_overrun;  ///< An access outside the array,
  int64_t overrun_byte = 0;     ///< and the furthest byte that it reaches.

  bool untouched() const { return reads.empty() && writes.empty(); }
  /// Makes it describe a loop whose chunks may each be run by either kernel.
  void AddAlternative(const ArrayFootprint& other);
  /// Makes it describe two parameters that are given the same array.
  void AddAlias(const ArrayFootprint& other);

  friend bool operator==(const ArrayFootprint&, const ArrayFootprint&) = default;
};

struct KernelFootprint {
  std::vector<ArrayFootprint> arguments;  ///< Empty ones for those that are no arrays.
  std::string why_unknown;  ///< There is no summary, so any array may be read and written anywhere.
  std::string effect;       ///< Something that shows if it is done twice.
  std::string program_state;  ///< A use of a program-scope variable.

  void AddAlternative(const KernelFootprint& other);

  friend bool operator==(const KernelFootprint&, const KernelFootprint&) = default;
};

/// Evaluates a summary for a loop that is not empty.
KernelFootprint FindFootprint(const footprint::Summary& summary, const footprint::Call& call);

}  // namespace clutil::detail
