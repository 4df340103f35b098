#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "clutil/scheduler/policy.hpp"

namespace clutil::detail {

/// The indices in both ranges; empty if there are none.
constexpr Range Overlap(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// The first `count` indices of `range`, or all of it.
constexpr Range Front(Range range, uint64_t count) {
  return {range.begin, range.begin + std::min(count, range.size())};
}

constexpr uint64_t DivideRoundingUp(uint64_t count, uint64_t parts) {
  return count / parts + (count % parts == 0 ? 0 : 1);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) {
  return DivideRoundingUp(value, unit) * unit;
}

constexpr uint64_t RoundDown(uint64_t value, uint64_t unit) { return value - value % unit; }

/// The whole part of `count`, kept between 0 and `most`.
constexpr uint64_t Truncate(double count, uint64_t most) {
  if (!(count > 0)) return 0;
  return count >= static_cast<double>(most) ? most : static_cast<uint64_t>(count);
}

/// The least range around `range`, which lies in the loop, that a chunk may have.
Range WidenToGrain(const LoopState& loop, Range range);

/// Takes `range` out of ordered, separate `regions`, one of which holds all of it.
void Remove(std::vector<Range>& regions, Range range);

/// Adds `range`, which overlaps none of the ordered `regions`, and joins it to its neighbours.
void Insert(std::vector<Range>& regions, Range range);

}  // namespace clutil::detail
