// Calls with nothing declared give the result of one launch.

#include <array>
#include <random>
#include <span>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using testing::AllOf, testing::Not;

class UndeclaredTest : public LoopTest {
 protected:
  static constexpr int kItems = 4096;
  static constexpr int kRows = 48;

  Kernel Get(const char* name) const { return runtime.Compile(kernels::kOrdinary).GetKernel(name); }
  static size_t Working(const Report& report) {
    return static_cast<size_t>(std::ranges::count_if(
        report.devices, [](const DeviceReport& one) { return one.items > 0; }));
  }
  static Ints Shuffled() {
    Ints order = Iota(kItems);
    std::ranges::shuffle(order, std::mt19937(1));
    return order;
  }
  static void Sweep(Ints& grid, int colour) {
    for (size_t p = kRows; p < grid.size() - kRows; ++p) {
      const size_t x = p % kRows;
      if ((x + p / kRows) % 2 != static_cast<size_t>(colour) || x == 0 || x == kRows - 1) continue;
      grid[p] = (grid[p - 1] + grid[p + 1] + grid[p - kRows] + grid[p + kRows]) % 1000;
    }
  }

  Ints x = Iota(kItems);
  Ints y = Ints(kItems, -1);
};

TEST_F(UndeclaredTest, BareArraysOfEveryKindAreSplit) {
  Ints expected;
  for (int i = 0; i < kItems; ++i) expected.push_back((i + kItems - 1) % kItems + (i + 1) % kItems);
  EXPECT_EQ(Working(ParallelFor(Shared(kItems), Get("periodic"), x, y, kItems)), device_count());
  EXPECT_EQ(y, expected);

  const Kernel copy = Plain("copy");
  const int table[] = {1, 2, 3, 4};
  std::array<int, 4> first{};
  Array<int> resident(runtime, 4);
  ParallelFor(4, copy, table, first);
  ParallelFor(4, copy, std::as_const(first), resident);
  ParallelFor(4, copy, resident, Column(y, 2, 1));
  ParallelFor(2, copy, Ints{7, 8}, std::span(y).subspan(8));
  EXPECT_THAT(std::span(y).first(10),
              ElementsAre(expected[0], 1, expected[2], 2, expected[4], 3, expected[6], 4, 7, 8));
  EXPECT_THAT([&] { ParallelFor(4, copy, x, std::as_const(y)); },
              Refuses("constant or temporary", "plain.cl:9"));
}

TEST_F(UndeclaredTest, WhatAKernelLeavesOfAnOutKeepsItsValue) {
  ParallelFor(Chopped(kItems, 500), Get("sparse"), In(x), Out(y));
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i % 3 == 0 ? 1 : -1) << i;
}

TEST_F(UndeclaredTest, AnIndexFromMemoryMeansAnywhereAndTheReportSaysWhere) {
  const Ints order = Shuffled();
  const Report gathered = ParallelFor(Shared(kItems), Get("gather"), x, order, y);
  EXPECT_EQ(y, order);
  EXPECT_EQ(Working(gathered), device_count());
  ASSERT_EQ(gathered.arrays.size(), 3);
  EXPECT_THAT(
      gathered.arrays[0].access,
      AllOf(HasSubstr("reads anywhere (ordinary.cl:9: the index is loaded"), HasSubstr(".Mapped")));
  EXPECT_EQ(gathered.arrays[2], (ArrayReport{"y", "overwrites 4 B for each index"}));
  EXPECT_THAT(testing::PrintToString(gathered), HasSubstr("\n  from: reads 4 B for each index\n"));

  const Report scattered = ParallelFor(Chopped(kItems), Get("scatter"), order, y);
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[static_cast<size_t>(order[i])], i);
  EXPECT_EQ(Working(scattered), 1);
  EXPECT_THAT(scattered.devices, testing::Contains(testing::Field(&DeviceReport::left_out,
                                                                  HasSubstr("ordinary.cl:11"))));
  EXPECT_THAT(scattered.arrays[1].access, HasSubstr(".Scattered()"));
}

TEST_F(UndeclaredTest, APromiseNarrowsOnlyWhatIsUnknown) {
  const Report narrowed = ParallelFor(Shared(kItems), Get("scatter"), x, Out(y).PerIndex(1));
  EXPECT_EQ(y, x);
  EXPECT_EQ(Working(narrowed), device_count());
  EXPECT_EQ(narrowed.arrays[1].access, "writes 4 B for each index, as promised");

  const Report ignored =
      ParallelFor(Chopped(kItems, 100), Plain("neighbours"), In(x).Halo(0), y, kItems);
  for (size_t i = 2; i + 1 < y.size(); ++i) ASSERT_EQ(y[i], 2 * i - 1);
  EXPECT_THAT(ignored.arrays[0].access, Not(HasSubstr("promised")));
}

TEST_F(UndeclaredTest, APointerIsNullOnlyIfItWasGivenSo) {
  const Kernel optional = Get("optional");
  ParallelFor(Shared(kItems), optional, nullptr, x, y);
  EXPECT_THAT(y, Each(15));
  ParallelFor(Shared(kItems), optional, x, nullptr, y);
  EXPECT_EQ(y, x);
  EXPECT_THAT([&] { ParallelFor(kItems, optional, x, x, nullptr); },
              Refuses("null", "ordinary.cl:14"));
}

TEST_F(UndeclaredTest, OneArrayGivenTwiceIsOne) {
  const Report report = ParallelFor(Shared(kItems), Plain("sum"), In(x), In(x), Out(x));
  for (size_t i = 0; i < x.size(); ++i) ASSERT_EQ(x[i], 2 * i);
  EXPECT_EQ(Working(report), device_count());
  EXPECT_THAT(report.arrays,
              ElementsAre(ArrayReport{"a = b = y", "reads and writes 4 B for each index"}));
}

TEST_F(UndeclaredTest, AnArrayMayBeUpdatedInPlaceFromItsNeighbours) {
  const Kernel sweep = Get("red_black");
  Ints grid = Iota(size_t{kRows} * kRows);
  Ints expected = grid;
  Array<int> resident(runtime, grid);
  for (int step = 0; step < 8; ++step) {
    const Loop loop = step % 4 < 2 ? Shared({kRows, kRows}) : Chopped({kRows, kRows}, 3);
    ParallelFor(loop, sweep, grid, kRows, step % 2);
    const Report report = ParallelFor(loop, sweep, InOut(resident).Halo(1), kRows, step % 2);
    EXPECT_GE(Working(report), step % 4 < 2 ? device_count() : 1);
    Sweep(expected, step % 2);
  }
  EXPECT_EQ(grid, expected);
  EXPECT_THAT(resident.Read(), testing::ElementsAreArray(expected));
}

TEST_F(UndeclaredTest, ChunksMayAllReadARowThatNoneWrites) {
  Ints matrix = Iota(size_t{kRows} * kRows);
  Array<int> resident(runtime, matrix);
  EXPECT_EQ(Working(ParallelFor(Shared({kRows, kRows - 1}), Get("eliminate"), matrix, kRows)),
            device_count());
  ParallelFor(Chopped({kRows, kRows - 1}, 5), Get("eliminate"), resident, kRows);
  for (size_t p = 0; p < matrix.size(); ++p)
    ASSERT_EQ(matrix[p], p < kRows ? p : p / kRows * kRows);
  EXPECT_THAT(resident.Read(), testing::ElementsAreArray(matrix));
}

TEST_F(UndeclaredTest, AGuardMakesAShortLastSliceLegal) {
  ParallelFor(Shared(Loop(1400).WorkGroup(8)), Get("triples"), Out(y), kItems);
  EXPECT_EQ(y, x);
  EXPECT_THAT([&] { ParallelFor(1400, Get("triples"), y, kItems + 1); },
              Refuses("4097", "4096", "ordinary.cl:26"));
}

TEST_F(UndeclaredTest, EveryDimensionMayHaveAnOffset) {
  ParallelFor(Shared(Loop(4, 8, 128).Offset(3, 5, 7)), Get("where"), y);
  for (size_t i = 0; i < y.size(); ++i)
    ASSERT_EQ(y[i], 3 + i % 4 + 100 * (5 + i / 4 % 8) + 10000 * (7 + i / 32) + 3000000) << i;
  EXPECT_THAT([&] { ParallelFor(Loop(4, 4).Offset(0, 0, 1), Get("where"), y); },
              Refuses("Offset(0, 0, 1)"));
}

TEST_F(UndeclaredTest, LastDimensionsOfOneArePassedOverUnlessSomethingCountsInThem) {
  EXPECT_EQ(Working(ParallelFor(Shared({kItems, 1, 1}), Get("where"), y)), device_count());
  EXPECT_EQ(y, Iota(kItems, 3000000));
  const Report kept = ParallelFor(Shared({kItems, 1}), Get("scatter"), x, Out(y).PerIndex(kItems));
  EXPECT_EQ(y, x);
  EXPECT_THAT(kept.devices, testing::Contains(testing::Field(&DeviceReport::left_out,
                                                             HasSubstr("only one index"))));
}

TEST_F(UndeclaredTest, AnInThatMayBeWrittenIsCopied) {
  Array<int> resident(runtime, x);
  for (const Access& input : {In(x), In(resident)}) {
    ParallelFor(Shared(kItems), Get("scribble"), input, y);
    for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i % 2 == 0 ? -1 : static_cast<int>(i));
  }
  EXPECT_EQ(x, Iota(kItems));
  EXPECT_THAT(resident.Read(), testing::ElementsAreArray(x));
}

TEST_F(UndeclaredTest, LoadsWiderThanTheArraysAlignmentWorkOnACopy) {
  for (const size_t skip : {1U, 4U}) {
    ParallelFor(Shared(255), Get("wide"), std::span(x).subspan(skip), std::span(y).subspan(skip));
    for (size_t i = skip; i < skip + size_t{255} * 16; ++i) ASSERT_EQ(y[i], i + 1);
  }
}

TEST_F(UndeclaredTest, SharedAtomicsMakeOneLaunchAndPrivateOnesDoNot) {
  Ints next{0};
  const Report report = ParallelFor(Chopped(kItems), Get("tickets"), next, y);
  EXPECT_EQ(Total(report, &DeviceReport::chunks), 1);
  EXPECT_THAT(report.arrays[0].access,
              AllOf(HasSubstr("ordinary.cl:43"), HasSubstr("Reduce(next")));
  std::ranges::sort(y);
  EXPECT_EQ(y, x);
  EXPECT_EQ(Working(ParallelFor(Shared(kItems), Get("own_counter"), y)), device_count());
  EXPECT_EQ(y, Iota(kItems, 2));
}

TEST_F(UndeclaredTest, TheAnalysisSeesTheMacrosOfEachDevice) {
  const Report report = ParallelFor(Chopped(kItems, 100), Get("by_macro"), x, y, kItems);
  const bool only_pocl = std::ranges::all_of(runtime.devices(), [](const Device& device) {
    return device.info().platform_name == "Portable Computing Language";
  });
  for (int i = 0; i < kItems; ++i) {
    const int shifted = std::min(i + 9, kItems - 1);
    ASSERT_THAT(y[static_cast<size_t>(i)], testing::AnyOf(shifted, only_pocl ? shifted : i));
  }
  EXPECT_EQ(report.arrays[0].access, "reads 4 B for each index");
  ParallelFor(Shared(kItems), Get("by_device"), x, y, kItems);
  EXPECT_THAT(y, Each(0));
}

TEST_F(UndeclaredTest, WithoutAnalysisOnlyPromisesSplitALoop) {
  runtime = Runtime({.adopt = AtLeastTwoDevices(), .analyse = false});
  const Report unknown = ParallelFor(Chopped(kItems), Get("sparse"), In(x), Out(y));
  EXPECT_EQ(Total(unknown, &DeviceReport::chunks), 1);
  EXPECT_THAT(unknown.arrays[1].access, HasSubstr("analysis is turned off"));
  EXPECT_EQ(Working(ParallelFor(Shared(kItems), Get("sparse"), In(x).Halo(0), Out(y).PerIndex(1))),
            device_count());
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i % 3 == 0 ? 1 : -1) << i;
}

TEST_F(UndeclaredTest, ABodyMayChangeWhatItsLaunchesWriteAnywhere) {
  const Kernel scatter = Get("scatter");
  const Report report = ParallelFor(runtime, Chopped(kItems, 64), [&](Chunk& chunk) {
    chunk.Launch(scatter, x, y);
    EXPECT_EQ(y[chunk.range().begin], chunk.range().begin);
  });
  EXPECT_EQ(y, x);
  EXPECT_EQ(report.arrays.at(1).name, "y of scatter");
}

TEST_F(UndeclaredTest, ABodyMayKeepAKernelFromTheIndicesThatItDoesNotSuit) {
  const Kernel copy = Plain("copy");
  Ints half(kItems / 2);
  ParallelFor(runtime, Chopped(kItems, 256), [&](Chunk& chunk) {
    if (chunk.range().end <= half.size()) chunk.Launch(copy, x, half);
  });
  EXPECT_EQ(half, Iota(half.size()));
}

TEST_F(UndeclaredTest, CxxHasTheFootprintOfItsSiblings) {
  runtime = Runtime({.adopt = DevicesForCxx()});
  const auto shifted = [](Range range, const int* in, int* out, int n) {
    for (uint64_t i = range.begin; i < range.end; ++i)
      out[i] = (i >= 2 ? in[i - 2] : 0) + (i + 1 < static_cast<uint64_t>(n) ? in[i + 1] : 0);
  };
  const Kernel both = runtime.Combine(
      "both", {{"opencl", runtime.Compile(kernels::kPlain), "neighbours"}, {"c++", shifted}});
  const Report report =
      ParallelFor(Chopped(kItems / 2, 100), both.GetVariant("c++"), Column(x, 2, 1), y, kItems / 2);
  for (size_t i = 2; i + 1 < kItems / 2; ++i) ASSERT_EQ(y[i], 4 * i);
  EXPECT_EQ(report.arrays[0].access, "reads 4 B for each index, and 12 B around a chunk");
}

using UndeclaredEmulatedTest = UndeclaredTest;

TEST_F(UndeclaredEmulatedTest, OnlyTheFootprintTravels) {
  const auto moved = [&](const char* kernel, auto&&... arguments) {
    const Report report =
        ParallelFor(Loop(kItems).Schedule(StaticPolicy({0, 1, 1})), Get(kernel), arguments...);
    return std::pair(Total(report, &DeviceReport::bytes_up) / 4,
                     Total(report, &DeviceReport::bytes_down) / 4);
  };
  using Moved = std::pair<uint64_t, uint64_t>;
  EXPECT_EQ(moved("sparse", x, y), Moved(2 * kItems, kItems));
  EXPECT_EQ(moved("gather", x, Shuffled(), InOut(y)), Moved(3 * kItems, kItems));
  EXPECT_EQ(moved("optional", nullptr, x, y), Moved(0, kItems));
}

}  // namespace
}  // namespace clutil::test
