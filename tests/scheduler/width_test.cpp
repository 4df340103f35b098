#include "scheduler/pina/width.hpp"

#include <gmock/gmock.h>

namespace clutil::detail {
namespace {

void Compare(Width& width, double true_width, double a, double b, double b_cost = 1) {
  width.Tried(a);
  width.Tried(b);
  width.Compare({a, Seconds(std::max(a, true_width))},
                {b, Seconds(b_cost * std::max(b, true_width))});
}

TEST(Width, StaysOpenWhileLargerLaunchesTakeNoLonger) {
  Width width;
  Compare(width, 4096, 64, 1024);
  EXPECT_FALSE(width.settled());
  EXPECT_NEAR(width.likely(), 1024, 1);
}

TEST(Width, IsFoundFromALaunchOnEitherSideOfIt) {
  Width width;
  Compare(width, 4096, 1024, 16384);
  EXPECT_TRUE(width.settled());
  EXPECT_NEAR(width.likely(), 4096, 1);
}

TEST(Width, IsOnlyBoundedByTwoFullLaunches) {
  Width width;
  Compare(width, 100, 4096, 8192);
  EXPECT_NEAR(width.most(), 4096, 1);
  EXPECT_LT(width.likely(), 100);
}

TEST(Width, OutvotesAPairThatStraddlesAChangeOfCost) {
  Width width;
  Compare(width, 1024, 512, 2048);
  Compare(width, 1024, 2048, 4096);
  Compare(width, 1024, 4096, 8192, 0.1);
  EXPECT_NEAR(width.most(), 1024, 200);
}

TEST(Width, GivesUpWhatItRemembersForNewEvidence) {
  Width width(256, 256, true);
  Compare(width, 4096, 256, 1024);
  Compare(width, 4096, 1024, 16384);
  EXPECT_NEAR(width.likely(), 4096, 1);
}

}  // namespace
}  // namespace clutil::detail
