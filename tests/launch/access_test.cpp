#include <array>
#include <climits>
#include <span>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using AccessTest = LoopTest;

TEST_F(AccessTest, ExactlyTheLoopRunsWhateverItsLength) {
  const Kernel add = Plain("add");
  for (const size_t n : {0U, 1U, 63U, 65U, 4099U, 300007U}) {
    Ints y(n + 1, 1);
    ParallelFor(n, add, 2, InOut(y));
    EXPECT_EQ(y.back(), 1) << n;
    y.pop_back();
    EXPECT_THAT(y, Each(3)) << n;
  }
}

TEST_F(AccessTest, AnIndexOwnsARowOrAPlane) {
  const Kernel number = Plain("number");
  Ints y(size_t{7} * 11 * 13, -1);
  ParallelFor(Shared(Loop(77, 13)), number, Out(y), 77, 13);
  EXPECT_EQ(y, Iota(y.size()));
  std::ranges::fill(y, -1);
  ParallelFor(Shared(Loop(7, 11, 13)), number, Out(y), 7, 11);
  EXPECT_EQ(y, Iota(y.size()));
}

TEST_F(AccessTest, AHaloIsClippedToTheArray) {
  constexpr int kCount = 20000;
  const Ints x = Iota(kCount, 1);
  Ints y(kCount);
  Ints expected;
  for (int i = 0; i < kCount; ++i) expected.push_back(std::max(i - 1, 0) + (i + 2) % (kCount + 1));
  ParallelFor(Chopped(kCount), Plain("neighbours"), In(x).Halo(2, 1), Out(y), kCount);
  EXPECT_EQ(y, expected);
}

TEST_F(AccessTest, OneArrayMayBeReadThroughTwoParameters) {
  const Ints x(20000, 4);
  Ints y(x.size());
  ParallelFor(Chopped(x.size()), Plain("sum"), In(x), In(x), Out(y));
  EXPECT_THAT(y, Each(8));
}

TEST_F(AccessTest, AnyContiguousRangeIsAnArray) {
  const int table[] = {5, 5, 5};
  std::array<int, 100> y{};
  ParallelFor(50, Plain("look_up"), In(table).Whole(), 3, Out(std::span(y).last(50)));
  ParallelFor(50, Plain("copy"), In(Ints(50, 5)), Out(y));
  EXPECT_THAT(y, Each(5));
}

template <class R>
concept Writable = requires(R&& array) {
  Out(std::forward<R>(array));
};
static_assert(Writable<Ints&> && Writable<std::span<int>>);
static_assert(!Writable<const Ints&> && !Writable<Ints> && !Writable<std::vector<std::string>&>);
static_assert(KernelArgument<Ints> && !KernelArgument<int*> && !KernelArgument<cl_mem>);

TEST_F(AccessTest, AWholeOutputConfinesTheLoopToOneDeviceAndSaysWhy) {
  Ints y(20000, 1);
  Ints expected = Iota(y.size(), 1);
  std::ranges::reverse(expected);
  const Report report = ParallelFor(Chopped(y.size()), Plain("reverse"), InOut(y).Whole(), 19999);
  EXPECT_EQ(y, expected);
  size_t used = 0;
  for (const DeviceReport& device : report.devices) {
    used += device.chunks > 0 ? 1 : 0;
    if (device.chunks == 0) {
      EXPECT_THAT(device.left_out, HasSubstr("y is written as a Whole"));
    }
  }
  EXPECT_EQ(used, 1);
}

TEST_F(AccessTest, AMappedOutputMayBeEmptyForWholeChunks) {
  Ints starts(5000, 0);
  starts.resize(10001, 3);
  Ints y(4, -1);
  const auto entries = [&](Range rows) {
    return Range{static_cast<uint64_t>(starts[rows.begin]),
                 static_cast<uint64_t>(starts[rows.end])};
  };
  ParallelFor(Chopped(10000), Plain("expand"), In(starts).Halo(0, 1), Out(y).Mapped(entries));
  EXPECT_THAT(y, ElementsAre(4999, 4999, 4999, -1));
}

TEST_F(AccessTest, ScalarsServeAsVectorsAtAnyAlignment) {
  const Kernel scale = Plain("scale");
  for (const size_t skip : {0U, 1U, 2U}) {
    std::vector<float> y(skip + 40000, 2);
    ParallelFor(Shared(10000), scale, 3.0F, InOut(std::span(y).subspan(skip)));
    EXPECT_EQ(std::count(y.begin() + static_cast<int>(skip), y.end(), 6.0F), 40000);
    EXPECT_EQ(std::ranges::count(y, 2.0F), skip);
  }
  std::vector<cl_float4> quads(100, {{1, 2, 3, 4}});
  ParallelFor(quads.size(), scale, 2.0F, InOut(quads));
  for (const cl_float4& quad : quads) EXPECT_THAT(quad.s, ElementsAre(2, 4, 6, 8));
}

TEST_F(AccessTest, AKernelMayCastItsPointersToWiderTypes) {
  const Ints x = Iota(40000);
  Ints y(x.size());
  ParallelFor(Chopped(10000), Plain("as_vectors"), In(x).PerIndex(4).Halo(1), Out(y).PerIndex(4));
  EXPECT_EQ(y, x);
}

TEST_F(AccessTest, StructsPassByValueAndInArrays) {
  struct Item {
    int id;
    float weight;
    char tag;
  };
  std::vector<Item> items(5000, {4, 0, 'x'});
  ParallelFor(Shared(items.size()), Plain("weigh"), Item{0, 0.5F, 0}, InOut(items));
  for (const Item& item : items) ASSERT_TRUE(item.id == 4 && item.weight == 2 && item.tag == 'x');
}

TEST_F(AccessTest, AReductionIsFoldedIntoWhatTheArrayHeld) {
  const Ints x = Iota(30000, -40000);
  Ints largest{-20000};
  const auto larger = [](int a, int b) { return std::max(a, b); };
  ParallelFor(Chopped(x.size()), Plain("largest"), In(x), Reduce(largest, larger, INT_MIN));
  EXPECT_THAT(largest, ElementsAre(-10001));
}

TEST_F(AccessTest, AReductionMayHaveElementsOfAnySize) {
  using Triple = std::array<int, 3>;
  const Kernel count = runtime
                           .Compile(
                               "typedef struct { int n[3]; } triple;\n"
                               "kernel void k(global triple* t) { atomic_inc(&t[1].n[2]); }")
                           .GetKernel("k");
  const auto add = [](Triple a, Triple b) { return Triple{a[0] * b[0], a[1], a[2] + b[2]}; };
  std::vector<Triple> sums(2, {5, 6, 7});
  ParallelFor(Chopped(10000), count, Reduce(sums, add, Triple{1, 0, 0}));
  EXPECT_THAT(sums, ElementsAre(Triple{5, 6, 7}, Triple{5, 6, 10007}));
}

TEST_F(AccessTest, StaticWeightsFoldInTheSameOrderEveryTime) {
  std::vector<double> weights(device_count());
  std::iota(weights.begin(), weights.end(), 1);
  const Ints x = Iota(30000);
  const Kernel largest = Plain("largest");
  const auto run = [&] {
    Ints trail{0};
    const auto order_matters = [](int a, int b) { return a % 1000 * 31 + b; };
    ParallelFor(Loop(x.size()).Schedule(StaticPolicy(weights)), largest, In(x),
                Reduce(trail, order_matters, 0));
    return trail[0];
  };
  const int first = run();
  for (int repeat = 0; repeat < 20; ++repeat) EXPECT_EQ(run(), first);
}

}  // namespace
}  // namespace clutil::test
