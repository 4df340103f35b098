#include "launch/groups.hpp"

#include <gtest/gtest.h>

#include <random>

namespace clutil::detail {
namespace {

TEST(GroupsTest, LaunchesCoverAnyRangeExactlyWithinAnyLimits) {
  std::mt19937_64 random(1);
  const auto up_to_bits = [&](uint64_t bits) { return 1 + random() % (1ULL << random() % bits); };
  for (int trial = 0; trial < 20000; ++trial) {
    const Geometry loop =
        Geometry::Of({.size = {up_to_bits(34), 1, 1}, .offset = {random() % 100}});
    const GroupLimits limits{up_to_bits(12), {up_to_bits(12), 1, 1}, random() % 2 == 0};
    uint64_t next = loop.first();
    for (const NdRange& launch : CoverRange(loop, loop.indices(), limits)) {
      ASSERT_EQ(launch.offset[0], next);
      ASSERT_EQ(launch.global[0] % launch.local[0], 0);
      ASSERT_TRUE(limits.Allow({launch.local[0], 1, 1}));
      next += launch.global[0];
    }
    ASSERT_EQ(next, loop.indices().end);
  }
}

TEST(GroupsTest, AChunkOfThePreferredGrainIsOneLaunch) {
  const Geometry loop = Geometry::Of({.size = {1 << 30, 1, 1}});
  for (const bool cpu : {false, true}) {
    const GroupLimits limits{.size = 1024, .cpu = cpu};
    for (const uint64_t multiple : {1U, 3U, 1001U, 100003U}) {
      EXPECT_EQ(CoverRange(loop, {64, 64 + multiple * PreferredGrain(loop, limits)}, limits).size(),
                1);
    }
  }
}

TEST(GroupsTest, ALoopThatMustNotBeCutTakesNoGroupThatLeavesARest) {
  Geometry loop = Geometry::Of({.dimensions = 2, .size = {1022, 1022, 1}, .offset = {1, 1}});
  const GroupLimits tuned{.tuned = {16, 16}};
  EXPECT_EQ(CoverRange(loop, loop.indices(), tuned).size(), 2);
  loop.uncut = true;
  EXPECT_EQ(CoverRange(loop, loop.indices(), tuned).size(), 1);
}

TEST(GroupsTest, NarrowRowsAreStackedOnAGpuOnly) {
  const Geometry loop = Geometry::Of({.dimensions = 2, .size = {4, 6400, 1}});
  EXPECT_EQ(CoverRange(loop, loop.indices(), {})[0].local[1], 64);
  EXPECT_EQ(CoverRange(loop, loop.indices(), {.cpu = true})[0].local[1], 1);
}

}  // namespace
}  // namespace clutil::detail
