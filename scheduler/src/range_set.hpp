#pragma once

// Ranges and sets of indices or bytes.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

/// What both ranges have; empty if there is nothing.
constexpr Range Overlap(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// The least range around both.
constexpr Range Hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// The first `count` of `range`, or all of it.
constexpr Range Front(Range range, uint64_t count) {
  return {range.begin, range.begin + std::min(count, range.size())};
}

/// Ranges in order, none empty and no two touching. It is a plain vector because the public structs
/// show such sets, as in `LoopState::free` and `Report::unfinished`.
using RangeSet = std::vector<Range>;

inline RangeSet SetOf(Range range) { return range.empty() ? RangeSet() : RangeSet{range}; }

inline Range Hull(const RangeSet& set) {
  return set.empty() ? Range{} : Range{set.front().begin, set.back().end};
}

/// How many indices or bytes it has.
uint64_t Count(const RangeSet& set);
/// The first stretch of `range` that is in the set; empty if none is.
Range FirstOverlap(const RangeSet& set, Range range);

void Insert(RangeSet& set, Range range);
void Remove(RangeSet& set, Range range);

RangeSet Union(const RangeSet& a, const RangeSet& b);
RangeSet Intersection(const RangeSet& a, const RangeSet& b);
RangeSet Difference(const RangeSet& a, const RangeSet& b);

}  // namespace clutil::detail
