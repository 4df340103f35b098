#include "clutil/src/launch/geometry.hpp"

#include <fmt/format.h>

#include <span>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

// Leaves room to add two counts, and takes years at any device's speed.
constexpr uint64_t kMostItems = uint64_t{1} << 62;

// Groups of 64 keep vector units and GPUs busy. A short loop may be short because its items are
// dear, and is better spread over many compute units in smaller groups.
uint64_t FreeGrain(uint64_t items) {
  constexpr uint64_t kGroupsWanted = 128;
  for (const uint64_t grain : {64U, 8U}) {
    if (items >= grain * kGroupsWanted) return grain;
  }
  return 1;
}

void CheckGroup(const Extent& group, uint32_t dimensions) {
  for (uint32_t d = 0; d < 3; ++d) {
    if (group[d] == 0)
      throw Error("WorkGroup sizes must be at least 1", CL_INVALID_WORK_GROUP_SIZE);
    if (d >= dimensions && group[d] != 1) {
      throw Error(fmt::format("WorkGroup({}) has more dimensions than the loop, which has {}",
                              fmt::join(group, ", "), dimensions),
                  CL_INVALID_WORK_GROUP_SIZE);
    }
  }
}

}  // namespace

Geometry Geometry::Of(const LoopSettings& loop) {
  Geometry geometry{.dimensions = loop.dimensions, .size = loop.size, .first = loop.first};
  if (loop.group) {
    CheckGroup(*loop.group, loop.dimensions);
    geometry.group = *loop.group;
    geometry.grain = geometry.group[geometry.split()];
  } else if (loop.dimensions == 1) {
    geometry.grain = FreeGrain(loop.size[0]);
  }

  uint64_t items = 1;
  for (uint32_t d = 0; d < loop.dimensions; ++d) {
    const uint64_t start = d == geometry.split() ? loop.first : 0;
    const uint64_t end = SaturatedSum(start, std::max<uint64_t>(loop.size[d], 1));
    items = SaturatedProduct(items, SaturatedSum(end, geometry.group[d]));
  }
  if (items > kMostItems) {
    throw Error(
        fmt::format("a loop of {} from offset {} overflows the limit of 2^62 work-items; "
                    "is a size negative?",
                    fmt::join(std::span(loop.size).first(loop.dimensions), " x "), loop.first),
        CL_INVALID_GLOBAL_WORK_SIZE);
  }
  return geometry;
}

uint64_t Geometry::Padded(uint32_t dimension) const {
  return has_group() ? RoundUp(size[dimension], group[dimension]) : size[dimension];
}

}  // namespace clutil::detail
