#include "scheduler/src/regions.hpp"

#include <iterator>

namespace clutil::detail {

Range WidenToGrain(const LoopState& loop, Range range) {
  const auto past_grain = [&](uint64_t index) { return (index - loop.range.begin) % loop.grain; };
  const uint64_t padding = (loop.grain - past_grain(range.end)) % loop.grain;
  return {range.begin - past_grain(range.begin),
          range.end + std::min(padding, loop.range.end - range.end)};
}

void Remove(std::vector<Range>& regions, Range range) {
  const auto region = std::ranges::upper_bound(regions, range.begin, {}, &Range::end);
  const Range before{region->begin, range.begin};
  const Range after{range.end, region->end};
  if (before.empty() && after.empty()) {
    regions.erase(region);
  } else if (before.empty() || after.empty()) {
    *region = before.empty() ? after : before;
  } else {
    *region = after;
    regions.insert(region, before);
  }
}

void Insert(std::vector<Range>& regions, Range range) {
  auto next = std::ranges::upper_bound(regions, range.begin, {}, &Range::begin);
  if (next != regions.end() && next->begin == range.end) {
    range.end = next->end;
    next = regions.erase(next);
  }
  if (next != regions.begin() && std::prev(next)->end == range.begin) {
    std::prev(next)->end = range.end;
  } else {
    regions.insert(next, range);
  }
}

}  // namespace clutil::detail
