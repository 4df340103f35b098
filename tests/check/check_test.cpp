#include <cmath>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using Floats = std::vector<float>;

constexpr int kCount = 1000;

class CheckTest : public LoopTest {
 protected:
  CheckTest() { runtime = Runtime({.adopt = {runtime.devices().back()}, .check = true}); }

  Kernel Checked(const char* name) const {
    return runtime.Compile(kernels::kChecked).GetKernel(name);
  }
  /// The loop, to be run by a matcher.
  template <class... Arguments>
  static auto Running(const Loop& loop, const Kernel& kernel, const Arguments&... arguments) {
    return [=] { return ParallelFor(loop, kernel, arguments...); };
  }

  Ints x = Iota(kCount);
  Ints y = Ints(kCount);
  Ints zeros = Ints(kCount);
  Access zero = In(zeros);
};

TEST_F(CheckTest, FindsAWriteOutsideThePromiseAndLeavesTheArrayAlone) {
  EXPECT_THAT(Running(kCount - 1, Checked("shift"), InOut(y).PerIndex(1), zero),
              Refuses("kernel shift: argument 0", "written at element 1 by indices [0, 1)",
                      "Out(y).Scattered()"));
  EXPECT_THAT(Running(kCount / 2, Checked("pairs"), Out(y).PerIndex(1), zero),
              Refuses("Out(y).PerIndex(2)"));
  EXPECT_THAT(Running(kCount, Checked("count"), InOut(y).PerIndex(1), zero),
              Refuses("element 0", "Reduce(y, ...)"));
  EXPECT_THAT(Running(kCount, Checked("shift"), InOut(y), zero),
              Refuses("element 1000", "outside the array"));
  EXPECT_THAT(y, Each(0));
}

TEST_F(CheckTest, FindsTheHaloThatAReadNeeds) {
  const Kernel neighbours = Checked("neighbours");
  EXPECT_THAT(Running(kCount, neighbours, In(x).Halo(0), Out(y), kCount, zero),
              Refuses("argument 0", "read at element 1 by indices [0, 1)", "In(x).Halo(2, 1)"));
  EXPECT_THAT(Running(kCount, neighbours, In(x).Halo(1), Out(y), kCount, zero),
              Refuses("Halo(2, 1)"));
  const Ints flat(kCount);
  EXPECT_THAT(Running(kCount, neighbours, In(flat).PerIndex(1), Out(y), kCount, zero),
              Refuses("Halo(2, 1)"));
  EXPECT_THAT(Running(kCount, Checked("smear"), InOut(x).PerIndex(1), zero),
              Refuses("InOut(y).Halo(1, 0)"));
}

TEST_F(CheckTest, FindsReadsThatNoHaloCovers) {
  const Floats ones(kCount, 1);
  Floats out(kCount);
  EXPECT_THAT(
      Running(kCount, Checked("mirror"), In(ones).Halo(1), Out(out).PerIndex(1), kCount - 1, zero),
      Refuses("read at element 999", "In(x).Whole()"));
  EXPECT_THAT(Running(kCount, Checked("ahead"), In(x).Halo(1), Out(y), zero),
              Refuses("read at element 1000", "outside the array"));
}

TEST_F(CheckTest, NamesEveryWrongArgumentInOneRun) {
  const Floats ones(kCount, 1);
  const Floats twos(kCount, 2);
  Floats out(size_t{2} * kCount);
  EXPECT_THAT(Running(kCount, Checked("dilate"), In(ones).Halo(1), In(twos).Halo(0),
                      Out(out).PerIndex(1), kCount, zero),
              Refuses("In(x).Halo(3)", "In(weight).Halo(0, 1)", "Out(y).PerIndex(2)"));
}

TEST_F(CheckTest, ComparesAReductionWithOneLaunchOnTheCallersData) {
  Ints one(1);
  EXPECT_THAT(Running(kCount, Plain("largest"), In(x), Reduce(one, std::plus{}, 0)),
              Refuses("argument 1", "element 0 when the loop is split", "operation"));
  EXPECT_THAT(Running(kCount, Checked("count"), Reduce(one, std::plus{}, 1), zero),
              Refuses("identity"));
  EXPECT_THAT(Running(kCount, Checked("ticket"), InOut(one).Scattered(), Out(y)),
              Refuses("argument 0", "Reduce("));
  const Ints positive = Iota(kCount, 5);
  one = {99};
  EXPECT_THAT(Running(kCount, Checked("least"), In(positive), Reduce(one, std::ranges::min, 0)),
              Refuses("identity"));
  Ints sums{3, 0};
  EXPECT_THAT(Running(kCount, Checked("weighed"), Reduce(sums, std::plus{}, 0)),
              Refuses("element 1"));
  EXPECT_THAT(Running(kCount, Checked("ticket"), Reduce(one, std::plus{}, 0), Out(y)),
              Refuses("argument 0", "depend on what the kernel reads from it"));
}

TEST_F(CheckTest, FindsAFootprintThatAVariantDoesNotKeepTo) {
  const auto further = [](Range range, const int* in, int* out) {
    for (uint64_t i = range.begin; i < range.end; ++i) out[i] = in[i + 1] - 1;
  };
  const auto lazy = [](Range, const int*, int*) {};
  const Kernel copy = runtime.Combine(
      "copy",
      {{"opencl", runtime.Compile(kernels::kPlain), "copy"}, {"further", further}, {"lazy", lazy}});
  EXPECT_THAT(Running(kCount - 1, copy.GetVariant("further"), In(x), Out(y)),
              Refuses("argument 0", "not promised"));
  EXPECT_THAT(Running(kCount, copy.GetVariant("lazy"), In(x), Out(y)),
              Refuses("argument 1", "taken to be overwritten"));
}

TEST_F(CheckTest, PassesCorrectKernels) {
  Ints one(1);
  EXPECT_THAT(Running(kCount, Checked("ticket"), InOut(one), Out(y))().notes, IsEmpty());
  EXPECT_THAT(
      Running(kCount, Checked("neighbours"), In(x).Halo(2, 1), Out(y), kCount, zero)().notes,
      IsEmpty());
  EXPECT_EQ(y[10], 19);
  EXPECT_THAT(ParallelFor(kCount, Plain("sum"), y, x, y).notes, IsEmpty());
  EXPECT_EQ(y[10], 29);
  ParallelFor(Loop(40, 25), Plain("transpose"), In(x), Out(y).Scattered(), 40, 25);
  EXPECT_EQ(y[1], 40);
  Ints sums(25);
  ParallelFor(Loop(400).WorkGroup(16), Grouped("group_sums"), x, sums, Local<int>(16));
  EXPECT_EQ(sums[0], 120);

  Floats waves(50000), sum(1);
  for (size_t i = 0; i < waves.size(); ++i) waves[i] = std::sin(static_cast<float>(i));
  ParallelFor(waves.size(), Checked("total"), In(waves), Reduce(sum, std::plus{}, 0));
  EXPECT_NEAR(sum[0], std::accumulate(waves.begin(), waves.end(), 0.0), 0.01);
}

TEST_F(CheckTest, CoversArraysAndBodies) {
  const Kernel neighbours = Checked("neighbours");
  Array<int> resident(runtime, kCount);
  EXPECT_THAT(Running(kCount, neighbours, In(resident).Halo(0), Out(y), kCount, zero),
              Refuses("Halo(2, 1)"));
  const auto body = [&](Chunk& chunk) {
    chunk.Launch(neighbours, In(x).Halo(0), Out(y), kCount, zero);
  };
  EXPECT_THAT([&] { ParallelFor(runtime, kCount, body); }, Refuses("kernel neighbours", "Halo"));
}

TEST_F(CheckTest, SaysWhatItCouldNotCheck) {
  const PerDevice own([](const Device& device) { return Buffer(device, sizeof(int) * kCount); });
  EXPECT_THAT(ParallelFor(kCount, Plain("copy"), In(x), own).notes,
              ElementsAre(HasSubstr("was not checked")));
}

TEST_F(CheckTest, IsSwitchedOnByTheEnvironment) {
  const Variable check("CLUTIL_CHECK", "1");
  runtime = Runtime();
  EXPECT_THAT(Running(kCount / 2, Checked("pairs"), Out(y).PerIndex(1), zero),
              Refuses("PerIndex(2)"));
}

}  // namespace
}  // namespace clutil::test
