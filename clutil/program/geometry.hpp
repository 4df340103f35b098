#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "clutil/loop.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {

using Extent = std::array<uint64_t, 3>;

/// The arguments of one `clEnqueueNDRangeKernel`.
struct NdRange {
  uint32_t dimensions = 1;
  std::array<size_t, 3> offset{};
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{1, 1, 1};
};

/// A loop's index space, known not to overflow.
struct Geometry {
  uint32_t dimensions = 1;
  Extent size{1, 1, 1};
  Extent offset{};
  uint32_t dropped = 0;  ///< As in `LoopSettings`.
  Extent group{};        ///< Zeros if each launch may choose its own.
  uint64_t grain = 1;    ///< Chunks begin at `first()` plus a multiple of this.
  /// For a kernel that can observe its groups: the largest that devices elsewhere can take.
  uint64_t group_limit = UINT64_MAX;
  std::optional<uint32_t> other_split{};  ///< If it is not the last.
  bool uncut = false;  ///< It is one launch, so its kernel need not be told about it.

  /// Throws `Error` for a loop that cannot be.
  static Geometry Of(const LoopSettings& loop);

  /// The same loop, cut across another dimension.
  Geometry SplitAcross(uint32_t dimension) const;

  uint32_t last() const { return dimensions - 1; }
  /// The dimension that is cut into chunks.
  uint32_t split() const { return other_split.value_or(last()); }
  uint64_t first() const { return offset[split()]; }
  bool empty() const { return size[0] == 0 || size[1] == 0 || size[2] == 0; }
  bool has_group() const { return group[0] != 0; }
  Range indices() const { return {first(), empty() ? first() : first() + size[split()]}; }
  uint64_t items_per_index() const { return size[(split() + 1) % 3] * size[(split() + 2) % 3]; }
  uint64_t items() const { return indices().size() * items_per_index(); }
  /// A dimension's size in whole groups.
  uint64_t Padded(uint32_t dimension) const;
};

}  // namespace clutil::detail
