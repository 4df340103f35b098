#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "clutil/loop.hpp"
#include "scheduler/src/regions.hpp"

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
  uint64_t first = 0;
  Extent group{};      ///< Zeros if each launch may choose its own.
  uint64_t grain = 1;  ///< Chunks begin at `first` plus a multiple of this.
  /// For a kernel that can observe its groups: the largest that devices elsewhere can take.
  uint64_t group_limit = UINT64_MAX;

  /// Throws `Error` for a loop that cannot be.
  static Geometry Of(const LoopSettings& loop);

  uint32_t split() const { return dimensions - 1; }
  bool empty() const { return size[0] == 0 || size[1] == 0 || size[2] == 0; }
  bool has_group() const { return group[0] != 0; }
  Range indices() const { return {first, empty() ? first : first + size[split()]}; }
  uint64_t items_per_index() const {
    return (dimensions > 1 ? size[0] : 1) * (dimensions > 2 ? size[1] : 1);
  }
  /// A dimension's size in whole groups.
  uint64_t Padded(uint32_t dimension) const;
};

/// Arithmetic that stops at the largest value, which no array or device is large enough for.
constexpr uint64_t SaturatedSum(uint64_t a, uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

constexpr uint64_t SaturatedProduct(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

}  // namespace clutil::detail
