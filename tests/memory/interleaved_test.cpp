// Chunks whose parts of an array are many runs, and chunks that share it through atomics.

#include <algorithm>
#include <span>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using testing::ElementsAreArray;

class InterleavedTest : public LoopTest {
 protected:
  static constexpr int kWidth = 1024;
  static constexpr int kHeight = 96;
  static constexpr size_t kCount = size_t{kWidth} * kHeight;

  Kernel Get(const char* name) const {
    return runtime.Compile(kernels::kInterleaved).GetKernel(name);
  }
  bool AllWork(const Report& report) const {
    return std::ranges::none_of(report.devices, [](const auto& one) { return one.items == 0; });
  }
  static Ints Transposed(const Ints& matrix) {
    Ints result(kCount);
    for (size_t i = 0; i < kCount; ++i) result[i % kWidth * kHeight + i / kWidth] = matrix[i];
    return result;
  }
  static void SumColumns(Ints& matrix) {
    for (size_t i = kWidth; i < kCount; ++i) matrix[i] += matrix[i - kWidth];
  }

  Ints x = Iota(kCount);
};

TEST_F(InterleavedTest, ATransposeIsSplitIntoEveryKindOfArray) {
  for (const Loop& loop : {Shared({kWidth, kHeight}), Chopped({kWidth, kHeight}, 1)}) {
    Ints plain(kCount);
    Ints wide(2 * kCount);
    HostVector<int> pinned(runtime, kCount);
    Array<int> resident(runtime, kCount);
    for (const Access& y : {Out(plain), Out(Column(wide, 2, 1)), Out(pinned), Out(resident)})
      EXPECT_GT(
          Total(ParallelFor(loop, Get("transpose"), x, y, kWidth, kHeight), &DeviceReport::chunks),
          1);
    const Ints expected = Transposed(x);
    EXPECT_EQ(plain, expected);
    EXPECT_TRUE(std::ranges::equal(pinned, expected));
    EXPECT_TRUE(std::ranges::equal(resident.Read(), expected));
    for (size_t i = 0; i < wide.size(); ++i) ASSERT_EQ(wide[i], i % 2 == 0 ? 0 : expected[i / 2]);
  }
}

TEST_F(InterleavedTest, ColumnsAreUpdatedInPlaceAndMayChangeDevices) {
  std::ranges::transform(x, x.begin(), [](int value) { return value % 5; });
  Ints expected = x;
  HostVector<int> pinned(runtime, kCount);
  std::ranges::copy(x, pinned.begin());
  Array<int> resident(runtime, x);
  for (const Loop& loop : {Shared(kWidth), Chopped(kWidth, 48), Loop(kWidth)}) {
    for (const Access& matrix : {InOut(x), InOut(pinned), InOut(resident)})
      ParallelFor(loop, Get("column_sums"), matrix, kWidth, kHeight);
    SumColumns(expected);
  }
  EXPECT_EQ(x, expected);
  EXPECT_TRUE(std::ranges::equal(pinned, expected));
  EXPECT_TRUE(std::ranges::equal(resident.Read(), expected));
}

TEST_F(InterleavedTest, AtomicsWhoseOrderDoesNotMatterAreReducedOntoWhatTheArraysHeld) {
  const Ints values = Iota(4096, -2000);
  Ints expected{1, 2, 3, 4, 5, 6, 7, 8, 9};
  int flipped = 5;
  Array<int> sums(runtime, expected);
  for (const int value : values) {
    expected[static_cast<size_t>(value & 7)] += value;
    --expected[8];
    flipped ^= value * value;
  }
  Ints least{-7};
  std::vector<uint32_t> most{3};
  Ints bits{1 << 20};
  Ints flips{5};
  const Report report =
      ParallelFor(Shared(values.size()), Get("combine"), values, sums, least, most, bits, flips);
  EXPECT_TRUE(AllWork(report)) << report;
  EXPECT_THAT(report.arrays[1].access, HasSubstr("is reduced"));
  EXPECT_THAT(sums.Read(), ElementsAreArray(expected));
  EXPECT_THAT(least, ElementsAre(-2000));
  EXPECT_THAT(most, ElementsAre(UINT32_MAX));
  EXPECT_THAT(bits, ElementsAre((1 << 20) | 0xFFFF));
  EXPECT_THAT(flips, ElementsAre(flipped));
}

TEST_F(InterleavedTest, AtomicsOfTwoKindsOnOneArrayAreOneLaunch) {
  Ints y{0};
  EXPECT_EQ(Total(ParallelFor(Chopped(4096), Get("mixed_atomics"), y), &DeviceReport::chunks), 1);
  EXPECT_THAT(y, ElementsAre(4096));
}

TEST_F(InterleavedTest, TheDimensionThatMovesLeastIsSplitUnlessTheCallerCountsInTheLast) {
  const Ints narrow{1, 2, 3, 4};
  const auto run = [&](const Loop& loop, int dimensions) {
    Ints y(size_t{kWidth} * narrow.size());
    const Report report = ParallelFor(
        Shared(loop), runtime.Compile(kernels::kAcross).GetKernel("outer"), x, narrow, y, kHeight);
    for (size_t i = 0; i < y.size(); ++i) {
      const int column =
          kHeight * static_cast<int>(i % kWidth) + kWidth * kHeight * (kHeight - 1) / 2;
      EXPECT_EQ(y[i], dimensions + column * narrow[i / kWidth]) << i;
    }
    return report;
  };
  const Report across = run(Loop(kWidth, 4).WorkGroup(16), 2);
  EXPECT_THAT(across.notes, ElementsAre(HasSubstr("dimension 0 was split")));
  EXPECT_TRUE(AllWork(across));
  EXPECT_LT(Total(across, &DeviceReport::bytes_up), 4 * kCount + 100);
  EXPECT_THAT(run(Loop(kWidth, 2, 2).WorkGroup(16), 3).notes, testing::SizeIs(1));
  EXPECT_THAT(run(Loop(kWidth, 4).WorkGroup(16).OnProgress([](Progress) {}), 2).notes, IsEmpty());
}

TEST_F(InterleavedTest, ALoopWithNoGroupsIsSplitAcrossRowsThatAreNoMultipleOfAnything) {
  constexpr size_t kOdd = 1531;
  Ints y(2 * kOdd);
  const Report report = ParallelFor(Chopped({kOdd, 2}, 200), Get("strip"), x, y, int{kOdd});
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("dimension 0 was split")));
  for (size_t i = 0; i < y.size(); ++i)
    ASSERT_EQ(y[i], 32 * (i % kOdd) + 496 * kOdd + i / kOdd) << i;
}

using InterleavedEmulatedTest = InterleavedTest;

TEST_F(InterleavedEmulatedTest, OnlyTheRunsTravel) {
  using Moved = std::pair<uint64_t, uint64_t>;
  const auto moved = [&](Loop loop, const char* kernel, auto&&... arguments) {
    const Report report =
        ParallelFor(loop.Schedule(StaticPolicy({0, 1, 1})), Get(kernel), arguments...);
    EXPECT_EQ(Total(report, &DeviceReport::chunks), 2);
    return Moved(Total(report, &DeviceReport::bytes_up) / 4,
                 Total(report, &DeviceReport::bytes_down) / 4);
  };
  Ints y(2 * kCount);
  EXPECT_EQ(moved({kWidth, kHeight}, "transpose", x, y, kWidth, kHeight), Moved(kCount, kCount));
  EXPECT_EQ(moved(kCount, "planes", x, y, int{kCount}), Moved(kCount + 2, 2 * kCount));
  for (size_t i = 0; i < y.size(); ++i)
    ASSERT_EQ(y[i], i < kCount ? x[(i + 1) % kCount] : -x[i - kCount]) << i;

  Array<int> resident(runtime, kCount);
  EXPECT_EQ(moved(kWidth, "column_sums", resident, kWidth, kHeight), Moved(kCount, 0));
  EXPECT_EQ(moved(kWidth, "column_sums", resident, kWidth, kHeight), Moved(0, 0));
}

}  // namespace
}  // namespace clutil::test
