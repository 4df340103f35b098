#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <vector>

#include "program/geometry.hpp"

namespace clutil::detail {

/// The largest work-groups of one kernel on one device.
struct GroupLimits {
  uint64_t size = UINT64_MAX;
  Extent extent{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  bool cpu = false;
  uint64_t compute_units = 1;
  /// The group that measurement prefers, as in `LaunchConfig`. It is used as far as it divides a
  /// launch.
  std::array<uint32_t, 2> tuned{};

  bool Allow(const Extent& group) const;
};

/// A group that divides the loop, for a kernel that can see its group although none was fixed.
/// `grain`, unless 0, is one that the loop's chunks already have.
Extent CommonGroup(const Geometry& loop, const GroupLimits& limits, uint64_t grain);

/// The multiple of the loop's grain at which a range takes a single launch of the best groups.
uint64_t PreferredGrain(const Geometry& loop, const GroupLimits& limits);

using Launches = boost::container::static_vector<NdRange, 3>;

/// The launches that cover a range. Only a loop with no fixed group needs several.
Launches CoverRange(const Geometry& loop, Range indices, const GroupLimits& limits);

/// The values of `GroupLimits::tuned` worth trying, likeliest first, which all differ in effect.
std::vector<std::array<uint32_t, 2>> GroupsToTry(const Geometry& loop, GroupLimits limits);

/// The indices that keep every compute unit busy for a while.
uint64_t FillingIndices(const Geometry& loop, const GroupLimits& limits);

}  // namespace clutil::detail
