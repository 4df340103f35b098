#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "launch/host_bytes.hpp"
#include "scheduler/range_set.hpp"

namespace clutil::detail {

/// Rows of an array that one command can copy: all of one size, and evenly spaced.
struct Rectangle {
  HostBytes first;  ///< The first row.
  uint64_t rows = 1;
  uint64_t pitch = 0;  ///< From one row to the next, as the kernel counts bytes.

  uint64_t size() const { return rows * first.size(); }
  /// So many rows from that one on, or all that are left.
  Rectangle Rows(uint64_t from, uint64_t count) const;

  /// Calls `visit(part, offset)` for the parts of rows that make so many bytes from `offset` on,
  /// counted as if there were no gaps.
  template <class Visit>
  void ForEachPart(uint64_t offset, uint64_t count, const Visit& visit) const {
    for (const uint64_t end = offset + count; offset < end;) {
      const HostBytes part =
          Rows(offset / first.size(), 1).first.Part(offset % first.size(), end - offset);
      visit(part, offset);
      offset += part.size();
    }
  }
};

/// Covers some bytes of an array with few rectangles.
std::vector<Rectangle> RectanglesOf(const HostBytes& array, const RangeSet& bytes);

}  // namespace clutil::detail
