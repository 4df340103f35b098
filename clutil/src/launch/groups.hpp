#pragma once

#include <boost/container/static_vector.hpp>

#include "clutil/src/launch/geometry.hpp"

namespace clutil::detail {

/// The largest work-groups of one kernel on one device.
struct GroupLimits {
  uint64_t size = UINT64_MAX;
  Extent extent{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  bool cpu = false;

  bool Allow(const Extent& group) const;
};

/// A group that divides the loop, for a kernel that can see its group although none was fixed.
/// `grain`, unless 0, is one that the loop's chunks already have.
Extent CommonGroup(const Geometry& loop, const GroupLimits& limits, uint64_t grain);

/// The multiple of the loop's grain at which a range takes a single launch of the best groups.
uint64_t PreferredGrain(const Geometry& loop, const GroupLimits& limits);

/// The launches that cover a range. Only a loop of one dimension and no fixed group needs several.
boost::container::static_vector<NdRange, 3> CoverRange(const Geometry& loop, Range indices,
                                                       const GroupLimits& limits);

}  // namespace clutil::detail
