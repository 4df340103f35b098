#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// One number for each cell of a loop.
using Cells = std::array<float, kCells>;

/// A stretch of a loop, measured in cells.
struct Span {
  double begin = 0;
  double end = 0;

  double length() const { return end - begin; }
  size_t first_cell() const {
    return std::min(static_cast<size_t>(static_cast<int>(begin)), kCells - 1);
  }

  /// Calls `visit(cell, length)` for each cell that it overlaps, with the length of the overlap.
  template <class Visit>
  void ForEachCell(Visit visit) const {
    for (size_t cell = first_cell(); cell < kCells; ++cell) {
      const double edge = static_cast<int>(cell);
      if (edge >= end) return;
      visit(cell, std::min(end, edge + 1) - std::max(begin, edge));
    }
  }
};

/// Whether less than a cell lies between two spans, so that they are likely to cost the same.
inline bool Near(Span a, Span b) { return std::max(a.begin, b.begin) - std::min(a.end, b.end) < 1; }

inline double Mean(const Cells& cells, Span span) {
  const size_t first = span.first_cell();
  if (span.end <= static_cast<double>(first + 1)) return cells[first];
  double sum = 0;
  span.ForEachCell([&](size_t cell, double length) { sum += cells[cell] * length; });
  return sum / span.length();
}

/// A curve known in some cells, and guessed between them.
struct Interpolation {
  Cells value{};       ///< Straight between known cells, and level beyond the outermost.
  Cells confidence{};  ///< 1 in a known cell, falling with the distance from the nearest.
};

/// The known cells are those with a positive `weight`. With none, everything is 0.
Interpolation Interpolate(const Cells& values, const Cells& weight);

/// Converts between a loop's indices and its cells.
class Grid {
 public:
  explicit Grid(const LoopState& loop);

  double indices_per_cell() const { return indices_per_cell_; }
  double Position(uint64_t index) const {
    return static_cast<double>(index - edges_.front()) * cells_per_index_;
  }
  Span SpanOf(Range range) const { return {Position(range.begin), Position(range.end)}; }
  /// The first index in a cell at which a chunk may begin; for `kCells`, the end of the loop.
  uint64_t Edge(size_t cell) const { return edges_[cell]; }

 private:
  double indices_per_cell_;
  double cells_per_index_;
  std::array<uint64_t, kCells + 1> edges_{};
};

}  // namespace clutil::detail
