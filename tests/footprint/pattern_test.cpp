#include "footprint/pattern.hpp"

#include <gtest/gtest.h>

#include <random>

namespace clutil::detail {
namespace {

AccessPattern RandomPattern(std::mt19937& random, Range loop, uint64_t pitch) {
  const auto below = [&](uint64_t count) { return static_cast<int64_t>(random() % count); };
  AccessPattern pattern{
      .loop = loop, .stride = below(9) - 3, .low = below(100), .bounds = {0, 300}};
  pattern.positions = {random() % 2, loop.size() - random() % 2};
  pattern.high = pattern.low + 1 + below(4);
  if (random() % 3 == 0) return pattern;
  pattern.run = static_cast<uint64_t>(pattern.high - pattern.low);
  pattern.pitch = pitch;
  pattern.phase = static_cast<uint64_t>(pattern.low) % pitch;
  pattern.high += below(4) * static_cast<int64_t>(pitch);
  return pattern;
}

TEST(PatternTest, ChunksThatAreSaidToBeDisjointShareNoByte) {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int round = 0; round < 20000; ++round) {
    const Range loop{0, 3 + random() % 6};
    const uint64_t pitch = 5 + random() % 40;
    const uint64_t grain = 1 + random() % 2;
    AccessPatterns patterns(1 + random() % 2);
    for (AccessPattern& pattern : patterns) pattern = RandomPattern(random, loop, pitch);
    if (!BytesAreDisjoint(patterns, grain)) continue;
    interleaved += HullsAreDisjoint(patterns, grain) ? 0 : 1;
    for (uint64_t cut = grain; cut < loop.end; cut += grain) {
      ASSERT_EQ(Intersection(BytesOf(patterns, {0, cut}), BytesOf(patterns, {cut, loop.end})),
                RangeSet())
          << "round " << round;
    }
  }
  EXPECT_GT(interleaved, 1000);
}

TEST(PatternTest, RunsAreCutOffAtBothEndsOfTheHull) {
  const StridedSet set{.hull = {1, 20}, .run = 5, .pitch = 10, .phase = 8};
  EXPECT_EQ(set.Runs(), (RangeSet{{1, 3}, {8, 13}, {18, 20}}));
}

}  // namespace
}  // namespace clutil::detail
