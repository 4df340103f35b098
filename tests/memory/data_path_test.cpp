#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using emulator::Counters;
using DataPathTest = LoopTest;

TEST_F(DataPathTest, SharedMemoryIsUsedInPlaceAndOtherwiseOnlySlicesMove) {
  const Ints x = Iota(50000);
  Ints y(x.size());
  const Report report = ParallelFor(Chopped(x.size()), Plain("copy"), In(x), Out(y));
  EXPECT_EQ(y, x);
  for (size_t i = 0; i < device_count(); ++i) {
    const DeviceReport& device = report.devices[i];
    EXPECT_GT(device.items, 0);
    EXPECT_EQ(device.bytes_up, shares_memory(i) ? 0 : 4 * device.items);
    EXPECT_EQ(device.bytes_down, device.bytes_up);
  }
}

TEST_F(DataPathTest, ALoneDeviceThatSharesMemoryCopiesNoHalo) {
  const Runtime alone({.adopt = {runtime.devices()[0]}});
  const Kernel neighbours = alone.Compile(kernels::kPlain).GetKernel("neighbours");
  const Ints x(20000, 1);
  Ints y(x.size());
  const Report report = ParallelFor(Chopped(x.size()), neighbours, In(x).Halo(2), Out(y), 20000);
  EXPECT_EQ(std::ranges::count(y, 2), 19997);
  EXPECT_EQ(report.devices[0].bytes_up, 0);
}

using DataPathEmulatedTest = EmulatedTest;

TEST_F(DataPathEmulatedTest, TheReportCountsWhatTheDriverMoved) {
  const Kernel look_up = Plain("look_up");
  const Ints table(1000, 9);
  Ints y(50000);
  const uint64_t up = Count(&Counters::bytes_up);
  const uint64_t down = Count(&Counters::bytes_down);
  const Report report = ParallelFor(Chopped(y.size()), look_up, In(table).Whole(), 1000, Out(y));
  EXPECT_THAT(y, Each(9));
  EXPECT_EQ(Count(&Counters::bytes_up) - up, 2 * 4000) << "once for each of two linked devices";
  EXPECT_EQ(Total(report, &DeviceReport::bytes_up), 2 * 4000);
  EXPECT_EQ(Count(&Counters::bytes_down) - down, Total(report, &DeviceReport::bytes_down));
}

TEST_F(DataPathEmulatedTest, ChunksReuseBuffers) {
  const Kernel copy = Plain("copy");
  const Ints x = Iota(400000);
  Ints y(x.size());
  const uint64_t before = Count(&Counters::allocations);
  const Report report = ParallelFor(Chopped(x.size()), copy, In(x), Out(y));
  EXPECT_EQ(y, x);
  EXPECT_GT(Total(report, &DeviceReport::chunks), 390);
  // Two devices, four pieces in flight, two arrays, each with a staging block.
  EXPECT_LE(Count(&Counters::allocations) - before, 2 * 4 * 2 * 2);
}

TEST_F(DataPathEmulatedTest, ArraysBeyondTheStagingMemoryArriveWhole) {
  const Runtime linked({.adopt = {runtime.devices()[1]}});
  const Kernel copy = linked.Compile(kernels::kPlain).GetKernel("copy");
  const Ints x = Iota(17000003);
  Ints y(x.size());
  ParallelFor(Shared(x.size()), copy, In(x).Whole(), Out(y));
  EXPECT_TRUE(y == x);
  std::ranges::fill(y, 0);
  ParallelFor(Shared(x.size()), copy, In(x), Out(y).Whole());
  EXPECT_TRUE(y == x);
}

// The second device allocates at most 256 KiB.
using TinyMemoryTest = LoopTest;

TEST_F(TinyMemoryTest, SlicedArraysStreamThrough) {
  const Ints x = Iota(300000);
  Ints y(x.size());
  const Report report = ParallelFor(Shared(x.size()), Plain("copy"), In(x), Out(y));
  EXPECT_EQ(y, x);
  EXPECT_GT(report.devices[1].bytes_up, 256 << 10);
}

TEST_F(TinyMemoryTest, ADeviceTooSmallForAWholeArrayIsLeftOutWithTheReason) {
  const Ints x = Iota(70000);
  Ints y(x.size());
  const Report report = ParallelFor(Shared(x.size()), Plain("copy"), In(x).Whole(), Out(y));
  EXPECT_EQ(y, x);
  EXPECT_THAT(report.devices[1].left_out,
              HasSubstr("x needs 280000 bytes as any work-item may touch them"));
}

TEST_F(TinyMemoryTest, SoIsOneThatCanNeitherSliceAKernelNorHoldItsArrays) {
  const Ints x(70000, 1);
  Ints sums(4375);
  const Report report = ParallelFor(Shared(Loop(x.size()).WorkGroup(16)), Grouped("group_sums"),
                                    In(x), Out(sums).PerGroup(1), Local<int>(16));
  EXPECT_THAT(sums, Each(16));
  EXPECT_THAT(report.devices[1].left_out, HasSubstr("cannot run this kernel on a slice"));
}

// The third device refuses every command after its third launch, or never finishes one.
using FaultyDeviceTest = LoopTest;

TEST_F(FaultyDeviceTest, TheOthersFinishAndTheProcessEnds) {
  const Runtime usual;
  Ints y(100000);
  const Kernel add = usual.Compile(kernels::kPlain).GetKernel("add");
  const Report report = ParallelFor(Chopped(y.size()), add, 1, InOut(y));
  EXPECT_THAT(y, Each(1));
  EXPECT_THAT(report.devices[2].left_out, testing::Not(IsEmpty()));
}

}  // namespace
}  // namespace clutil::test
