#include "scheduler/range_set.hpp"

#include <iterator>

namespace clutil::detail {
namespace {

// The first range of the set that ends after `index`.
auto After(auto& set, uint64_t index) {
  return std::ranges::upper_bound(set, index, {}, &Range::end);
}

}  // namespace

uint64_t Count(const RangeSet& set) {
  uint64_t count = 0;
  for (const Range range : set) count += range.size();
  return count;
}

Range FirstOverlap(const RangeSet& set, Range range) {
  const auto first = After(set, range.begin);
  return first == set.end() ? Range{} : Overlap(*first, range);
}

void Insert(RangeSet& set, Range range) {
  if (range.empty()) return;
  const auto first = std::ranges::lower_bound(set, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(set, range.end, {}, &Range::begin);
  if (first != last) range = Hull(range, {first->begin, std::prev(last)->end});
  set.insert(set.erase(first, last), range);
}

void Remove(RangeSet& set, Range range) {
  if (FirstOverlap(set, range).empty()) return;
  const auto first = After(set, range.begin);
  const auto last = std::ranges::lower_bound(set, range.end, {}, &Range::begin);
  const Range before{first->begin, range.begin};
  const Range after{range.end, std::prev(last)->end};
  auto gap = set.erase(first, last);
  if (!after.empty()) gap = set.insert(gap, after);
  if (!before.empty()) set.insert(gap, before);
}

RangeSet Union(const RangeSet& a, const RangeSet& b) {
  RangeSet merged(a.size() + b.size());
  std::ranges::merge(a, b, merged.begin(), {}, &Range::begin, &Range::begin);
  size_t count = 0;
  for (const Range range : merged) {
    if (count > 0 && range.begin <= merged[count - 1].end) {
      merged[count - 1] = Hull(merged[count - 1], range);
    } else {
      merged[count++] = range;
    }
  }
  merged.resize(count);
  return merged;
}

RangeSet Intersection(const RangeSet& a, const RangeSet& b) {
  RangeSet both;
  for (const Range range : a) {
    for (auto other = After(b, range.begin); other != b.end() && other->begin < range.end; ++other)
      both.push_back(Overlap(range, *other));
  }
  return both;
}

RangeSet Difference(const RangeSet& a, const RangeSet& b) {
  RangeSet left;
  for (Range rest : a) {
    for (auto other = After(b, rest.begin); other != b.end() && other->begin < rest.end; ++other) {
      if (rest.begin < other->begin) left.push_back({rest.begin, other->begin});
      rest.begin = other->end;
    }
    if (!rest.empty()) left.push_back(rest);
  }
  return left;
}

}  // namespace clutil::detail
