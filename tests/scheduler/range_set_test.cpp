#include "scheduler/range_set.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace clutil::detail {
namespace {

constexpr uint32_t kSize = 7;

// The set of the positions of the bits.
RangeSet FromBits(uint32_t bits) {
  RangeSet set;
  for (uint64_t i = 0; i < kSize; ++i) {
    if ((bits >> i & 1U) == 0) continue;
    if (set.empty() || set.back().end != i) set.push_back({i, i});
    ++set.back().end;
  }
  return set;
}

TEST(RangeSetTest, EverySmallPairCombinesAsItsBitsDo) {
  for (uint32_t a = 0; a < 1U << kSize; ++a) {
    ASSERT_EQ(Count(FromBits(a)), std::popcount(a));
    for (uint32_t b = 0; b < 1U << kSize; ++b) {
      ASSERT_EQ(Union(FromBits(a), FromBits(b)), FromBits(a | b));
      ASSERT_EQ(Intersection(FromBits(a), FromBits(b)), FromBits(a & b));
      ASSERT_EQ(Difference(FromBits(a), FromBits(b)), FromBits(a & ~b));
    }
  }
}

TEST(RangeSetTest, EveryRangeIsInsertedRemovedAndFoundAsItsBitsAre) {
  for (uint32_t a = 0; a < 1U << kSize; ++a) {
    for (uint32_t pair = 0; pair < (kSize + 1) * (kSize + 1); ++pair) {
      const Range range{pair / (kSize + 1), pair % (kSize + 1)};
      const uint32_t b = ((1U << range.size()) - 1) << range.begin;
      RangeSet more = FromBits(a);
      RangeSet less = more;
      Insert(more, range);
      Remove(less, range);
      ASSERT_EQ(more, FromBits(a | b));
      ASSERT_EQ(less, FromBits(a & ~b));
      RangeSet first = FromBits(a & b);
      if (!first.empty()) first.resize(1);
      ASSERT_EQ(SetOf(FirstOverlap(FromBits(a), range)), first);
    }
  }
}

}  // namespace
}  // namespace clutil::detail
