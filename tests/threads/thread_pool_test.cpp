#include "threads/thread_pool.hpp"

#include <atomic>
#include <latch>
#include <stdexcept>

#include "support/loops.hpp"
#include "threads/task_queue.hpp"

namespace clutil::test {
namespace {

TEST(ThreadPoolTest, TasksThatWaitForEachOtherAllGetThreads) {
  constexpr size_t kTasks = 20;
  std::latch all(kTasks);
  Ints calls(kTasks);
  detail::InParallel(kTasks, [&](size_t i) {
    all.arrive_and_wait();
    ++calls[i];
  });
  EXPECT_THAT(calls, Each(1));
}

TEST(ThreadPoolTest, AnExceptionArrivesOnceAllTasksHaveEnded) {
  std::atomic<int> ended = 0;
  const auto task = [&](size_t i) {
    if (i == 3) throw std::range_error("three");
    ++ended;
  };
  EXPECT_THROW(detail::ThreadPool::Shared()->ForEach(100, 4, task), std::range_error);
  EXPECT_EQ(ended, 99);
}

TEST(ThreadPoolTest, AQueueKeepsItsOrderAndEndsWithItsLastTask) {
  Ints order;
  {
    detail::TaskQueue queue;
    for (int i = 0; i < 1000; ++i) queue.Post([&order, i] { order.push_back(i); });
  }
  EXPECT_EQ(order, Iota(1000));
}

TEST(ThreadPoolTest, ARuntimeThatHasEndedLeavesNoThreads) {
  const std::weak_ptr<detail::ThreadPool> before = detail::ThreadPool::Shared();
  if (!before.expired()) GTEST_SKIP() << "an earlier test has left a device stuck";
  std::weak_ptr<detail::ThreadPool> pool;
  {
    const Runtime runtime;
    pool = detail::ThreadPool::Shared();
    ParallelFor(runtime, Shared(1000), [](Chunk&) {});
    EXPECT_FALSE(pool.expired());
  }
  EXPECT_TRUE(pool.expired());
}

}  // namespace
}  // namespace clutil::test
