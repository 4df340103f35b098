#pragma once

#include <boost/icl/interval_set.hpp>
#include <cstdint>
#include <functional>

#include "clutil/scheduler/range.hpp"

// NOLINTBEGIN(readability-identifier-naming): Boost's names
template <>
struct boost::icl::interval_traits<clutil::Range> {
  using interval_type = clutil::Range;
  using domain_type = uint64_t;
  using domain_compare = std::less<uint64_t>;
  static clutil::Range construct(uint64_t begin, uint64_t end) { return {begin, end}; }
  static uint64_t lower(clutil::Range range) { return range.begin; }
  static uint64_t upper(clutil::Range range) { return range.end; }
};

template <>
struct boost::icl::interval_bound_type<clutil::Range> {
  using type = interval_bound_type;
  static constexpr bound_type value = interval_bounds::static_right_open;
};
// NOLINTEND(readability-identifier-naming)

namespace clutil::detail {

/// A set of indices or bytes, held as its largest ranges.
using RangeSet = boost::icl::interval_set<uint64_t, std::less, Range>;

}  // namespace clutil::detail
