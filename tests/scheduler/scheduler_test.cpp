#include "scheduler/src/scheduler.hpp"

#include <gmock/gmock.h>

namespace clutil::detail {
namespace {

TEST(Scheduler, IsDoneAtOnceWithAnEmptyLoop) {
  EXPECT_TRUE(Scheduler({.devices = {{}}}, PinaPolicy().Make()).done());
}

}  // namespace
}  // namespace clutil::detail
