#include "program/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "clutil/devices/error.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// Leaves room to add two counts, and takes years at any device's speed.
constexpr uint64_t kMostItems = uint64_t{1} << 62;

// Groups of this size keep vector units and GPUs busy.
constexpr uint64_t kVectorGrain = 64;

// A short loop may be short because its items are
// dear, and is better spread over many compute units in smaller groups.
uint64_t FreeGrain(uint64_t items) {
  constexpr uint64_t kGroupsWanted = 128;
  for (const uint64_t grain : {kVectorGrain, uint64_t{8}}) {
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
  Geometry geometry{.dimensions = loop.dimensions,
                    .size = loop.size,
                    .offset = loop.offset,
                    .dropped = loop.dropped};
  if (std::ranges::any_of(std::span(loop.offset).subspan(loop.dimensions), std::identity())) {
    throw Error(fmt::format("Offset({}) has more dimensions than the loop, which has {}",
                            fmt::join(loop.offset, ", "), loop.dimensions),
                CL_INVALID_GLOBAL_OFFSET);
  }
  if (loop.group) {
    CheckGroup(*loop.group, loop.dimensions);
    geometry.group = *loop.group;
    geometry.grain = geometry.group[geometry.split()];
  } else if (loop.dimensions == 1) {
    geometry.grain = FreeGrain(loop.size[0]);
  }

  uint64_t items = 1;
  for (uint32_t d = 0; d < loop.dimensions; ++d) {
    const uint64_t end = SaturatedSum(loop.offset[d], std::max<uint64_t>(loop.size[d], 1));
    items = SaturatedProduct(items, SaturatedSum(end, geometry.group[d]));
  }
  if (items > kMostItems) {
    throw Error(fmt::format("a loop of {} from offset {} overflows the limit of 2^62 work-items; "
                            "is a size negative?",
                            fmt::join(std::span(loop.size).first(loop.dimensions), " x "),
                            fmt::join(std::span(loop.offset).first(loop.dimensions), ", ")),
                CL_INVALID_GLOBAL_WORK_SIZE);
  }
  return geometry;
}

Geometry Geometry::SplitAcross(uint32_t dimension) const {
  Geometry other = *this;
  other.other_split = dimension;
  other.grain = has_group() ? group[dimension] : dimension == 0 ? kVectorGrain : 1;
  return other;
}

uint64_t Geometry::Padded(uint32_t dimension) const {
  return has_group() ? RoundUp(size[dimension], group[dimension]) : size[dimension];
}

}  // namespace clutil::detail
