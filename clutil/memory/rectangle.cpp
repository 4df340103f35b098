#include "memory/rectangle.hpp"

#include <algorithm>

namespace clutil::detail {

Rectangle Rectangle::Rows(uint64_t from, uint64_t count) const {
  Rectangle part{first, std::min(count, rows - from), pitch};
  part.first.bytes = {first.bytes.begin + from * pitch, first.bytes.end + from * pitch};
  return part;
}

std::vector<Rectangle> RectanglesOf(const HostBytes& array, const RangeSet& bytes) {
  std::vector<Rectangle> rectangles;
  for (const Range run : bytes) {
    if (!rectangles.empty() && rectangles.back().first.size() == run.size()) {
      Rectangle& last = rectangles.back();
      const uint64_t distance = run.begin - last.first.bytes.begin;
      if (last.rows == 1) last.pitch = distance;
      if (distance == last.rows * last.pitch) {
        ++last.rows;
        continue;
      }
    }
    rectangles.push_back({array});
    rectangles.back().first.bytes = run;
  }
  return rectangles;
}

}  // namespace clutil::detail
