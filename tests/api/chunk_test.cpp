#include <atomic>
#include <future>
#include <latch>
#include <stdexcept>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using BodyTest = LoopTest;

TEST_F(BodyTest, ChunksCoverTheLoopOnceFromItsOffset) {
  std::vector<std::atomic<int>> visits(10100);
  const Report report =
      ParallelFor(runtime, Loop(10000).Offset(100).Named("visits"), [&](Chunk& chunk) {
        EXPECT_EQ(chunk.device(), runtime.devices()[chunk.device_index()]);
        for (size_t i = chunk.range().begin; i < chunk.range().end; ++i) ++visits[i];
      });
  EXPECT_THAT(Ints(visits.begin(), visits.begin() + 100), Each(0));
  EXPECT_THAT(Ints(visits.begin() + 100, visits.end()), Each(1));
  EXPECT_EQ(report.name, "visits");
}

TEST_F(BodyTest, BodiesRunConcurrentlyAndMayBlock) {
  std::latch all_started(std::ssize(runtime.devices()));
  const Report report =
      ParallelFor(runtime, Shared(10000), [&](Chunk&) { all_started.arrive_and_wait(); });
  EXPECT_EQ(Total(report, &DeviceReport::chunks), device_count());
}

TEST_F(BodyTest, AChunkEndsOnlyWhenItsQueueHasDrained) {
  const Ints sevens(10000, 7);
  Ints y(sevens.size());
  const PerDevice source(
      [&](const Device& device) { return Buffer(device, 40000, sevens.data()); });
  ParallelFor(runtime, Chopped(y.size()), [&](Chunk& chunk) {
    const Range range = chunk.range();
    EXPECT_EQ(clEnqueueReadBuffer(chunk.queue(), source[chunk.device()].get(), CL_FALSE, 0,
                                  4 * range.size(), &y[range.begin], 0, nullptr, nullptr),
              CL_SUCCESS);
  });
  EXPECT_EQ(y, sevens);
}

TEST_F(BodyTest, AThreadOnlyEverServesOneDevice) {
  for (int call = 0; call < 20; ++call) {
    ParallelFor(runtime, Chopped(64, 1), [](Chunk& chunk) {
      thread_local const size_t first = chunk.device_index();
      EXPECT_EQ(chunk.device_index(), first);
    });
  }
}

TEST_F(BodyTest, LaunchesFollowEachOtherAndShareReductions) {
  const Kernel copy = Plain("copy");
  const Kernel add = Plain("add");
  const Kernel histogram = Plain("histogram");
  const Kernel reverse = Plain("reverse");
  const Ints x = Iota(10000);
  Ints y(x.size());
  Ints bins(10, 1);
  Ints reversed(x.size());
  ParallelFor(runtime, Chopped(x.size()), [&](Chunk& chunk) {
    chunk.Launch(copy, In(x), Out(y));
    chunk.Launch(add, 5, InOut(y));
    EXPECT_EQ(y[chunk.range().begin], chunk.range().begin + 5);
    chunk.Launch(histogram, In(y), Reduce(bins, std::plus{}, 0), 10);
    chunk.Launch(reverse, InOut(reversed).Whole(), 9999);
  });
  EXPECT_EQ(y, Iota(x.size(), 5));
  EXPECT_THAT(bins, Each(1001));
  EXPECT_EQ(Ints(reversed.rbegin(), reversed.rend()), x);
}

TEST_F(BodyTest, AChunkKeepsWhatOthersWroteToAnOutputThatTheLoopOverwrites) {
  const Kernel transpose = Plain("transpose");
  const Ints x = Iota(size_t{8} * 64);
  Ints y(x.size(), -1);
  ParallelFor(runtime, Chopped(Loop(8, 64), 16), [&](Chunk& chunk) {
    chunk.Launch(transpose, In(x).Whole(), Out(y).Scattered(), 8, 64);
  });
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i % 64 * 8 + i / 64) << i;
}

TEST_F(BodyTest, AWholeInputIsSentOncePerDeviceUnlessItChanges) {
  const Kernel look_up = Plain("look_up");
  const Ints table(100, 3);
  Ints y(10000);
  const Report report = ParallelFor(runtime, Chopped(y.size()), [&](Chunk& chunk) {
    chunk.Launch(look_up, In(table).Whole(), 100, Out(y));
  });
  EXPECT_THAT(y, Each(3));
  for (const DeviceReport& device : report.devices) EXPECT_LE(device.bytes_up, 400);

  ParallelFor(runtime, Chopped(y.size()), [&](Chunk& chunk) {
    const int own[] = {static_cast<int>(chunk.range().begin)};
    chunk.Launch(look_up, In(own).Whole(), 1, Out(y));
  });
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i / 1024 * 1024);
}

TEST_F(BodyTest, ALaunchSeesGroupsOfTheWholeLoop) {
  const Kernel sums = Grouped("group_sums");
  const Kernel sizes = Grouped("group_size");
  Ints x(12000, 1);
  Ints y(750);
  ParallelFor(runtime, Chopped(Loop(x.size()).WorkGroup(16)),
              [&](Chunk& chunk) { chunk.Launch(sums, In(x), Out(y).PerGroup(1), Local<int>(16)); });
  EXPECT_THAT(y, Each(16));
  ParallelFor(runtime, Chopped(x.size()), [&](Chunk& chunk) { chunk.Launch(sizes, Out(x)); });
  EXPECT_THAT(x, Each(32));
}

TEST_F(BodyTest, WhatABodyThrowsArrivesAfterAllBodiesHaveEnded) {
  std::atomic<int> running = 0;
  const auto body = [&](Chunk& chunk) {
    if (chunk.range().begin == 2048) throw std::domain_error("mine");
    ++running;
    Queue(chunk.queue()).Finish();
    --running;
  };
  EXPECT_THROW(ParallelFor(runtime, Chopped(100000), body), std::domain_error);
  EXPECT_EQ(running, 0);
}

TEST_F(BodyTest, ALoopInsideABodyWorksEvenThroughAnotherThread) {
  const Kernel add = Plain("add");
  Ints y(8192);
  ParallelFor(runtime, Shared(y.size()), [&](Chunk& chunk) {
    const Loop inner = Shared(Loop(chunk.range().size()).Offset(chunk.range().begin));
    ParallelFor(inner, add, 1, InOut(y));
    std::async(std::launch::async, [&] { ParallelFor(inner, add, 2, InOut(y)); }).get();
  });
  EXPECT_THAT(y, Each(3));
}

TEST_F(BodyTest, AKernelOfAnotherRuntimeIsRefused) {
  const Kernel foreign = Runtime().Compile(kernels::kPlain).GetKernel("add");
  Ints y(10);
  const auto body = [&](Chunk& chunk) { chunk.Launch(foreign, 1, InOut(y)); };
  EXPECT_THAT([&] { ParallelFor(runtime, 10, body); }, Refuses("another Runtime"));
}

}  // namespace
}  // namespace clutil::test
