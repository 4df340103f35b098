#include <cmath>

#include "tests/support/loop_test.hpp"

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
};

TEST_F(CheckTest, FindsAWriteOutsideTheSliceAndLeavesTheArrayAlone) {
  EXPECT_THAT(Running(kCount - 1, Checked("shift"), InOut(y)),
              Refuses("kernel shift: argument 0", "written at element 1 by indices [0, 1)",
                      "InOut(y).Scattered()"));
  EXPECT_THAT(Running(kCount / 2, Checked("pairs"), Out(y)), Refuses("Out(y).PerIndex(2)"));
  EXPECT_THAT(Running(kCount, Checked("count"), InOut(y)), Refuses("element 0", "Reduce(y, ...)"));
  EXPECT_THAT(Running(kCount, Checked("shift"), InOut(y).Scattered()),
              Refuses("element 1000", "outside the array"));
  EXPECT_THAT(Running(Loop(990).WorkGroup(8), Plain("add"), 1, InOut(y)),
              Refuses("element 990", "rounds the loop up"));
  EXPECT_THAT(y, Each(0));
}

TEST_F(CheckTest, FindsTheHaloThatAReadNeeds) {
  const Kernel neighbours = Plain("neighbours");
  EXPECT_THAT(Running(kCount, neighbours, In(x), Out(y), kCount),
              Refuses("argument 0", "read at element 1 by indices [0, 1)", "In(x).Halo(2, 1)"));
  EXPECT_THAT(Running(kCount, neighbours, In(x).Halo(1), Out(y), kCount), Refuses("Halo(2, 1)"));
  const Ints zeros(kCount);
  EXPECT_THAT(Running(kCount, neighbours, In(zeros), Out(y), kCount), Refuses("Halo(2, 1)"));
  const Floats ones(kCount, 1);
  Floats out(kCount);
  EXPECT_THAT(Running(kCount, Checked("dilate"), In(ones), Out(out), kCount), Refuses("Halo(3)"));
}

TEST_F(CheckTest, FindsReadsThatNoHaloCovers) {
  const Floats ones(kCount, 1);
  Floats out(kCount);
  EXPECT_THAT(Running(kCount, Checked("mirror"), In(ones), Out(out), kCount - 1),
              Refuses("read at element 999", "In(x).Whole()"));
  EXPECT_THAT(Running(kCount, Checked("ahead"), In(x).Halo(1), Out(y)),
              Refuses("read at element 1000", "outside the array"));
  EXPECT_THAT(Running(kCount, Checked("smear"), InOut(x)), Refuses("a second array", "Halo(1, 0)"));
}

TEST_F(CheckTest, FindsAnOutThatIsNotWrittenOrIsRead) {
  EXPECT_THAT(Running(kCount, Checked("evens"), Out(y)),
              Refuses("element 1 is not fully written", "InOut(y)"));
  EXPECT_THAT(Running(kCount, Plain("add"), 1, Out(y)),
              Refuses("element 0 depends on what was there", "InOut(y)"));
}

TEST_F(CheckTest, TellsPaddingFromFields) {
  struct Item {
    int32_t id;
    float weight;
    char tag;
  };
  std::vector<Item> items(kCount);
  std::vector<cl_float3> points(kCount);
  EXPECT_THAT(Running(kCount, Checked("label"), Out(items), Out(points), 0)().notes, IsEmpty());
  EXPECT_THAT(Running(kCount, Checked("label"), Out(items), Out(points), 1),
              Refuses("InOut(items)"));
}

TEST_F(CheckTest, FindsAWriteToAnIn) {
  EXPECT_THAT(Running(kCount, Checked("bump"), In(x), Out(y)),
              Refuses("is an In", "write its element 0"));
  EXPECT_EQ(x, Iota(kCount));
}

TEST_F(CheckTest, FindsResultsThatDependOnTheSplit) {
  Ints one(1);
  EXPECT_THAT(Running(kCount, Plain("largest"), In(x), Reduce(one, std::plus{}, 0)),
              Refuses("argument 1", "element 0 when the loop is split", "operation"));
  EXPECT_THAT(Running(kCount, Checked("count"), Reduce(one, std::plus{}, 1)), Refuses("identity"));
  EXPECT_THAT(Running(kCount, Checked("count"), InOut(one).Scattered()), Refuses("Reduce(y, ...)"));
  EXPECT_THAT(Running(kCount, Checked("ticket"), Reduce(one, std::plus{}, 0), Out(y)),
              Refuses("argument 1", "InOut(...).Whole()"));
}

TEST_F(CheckTest, PassesCorrectKernels) {
  Ints one(1);
  EXPECT_THAT(Running(kCount, Checked("ticket"), InOut(one).Whole(), Out(y))().notes, IsEmpty());
  EXPECT_THAT(Running(kCount, Plain("neighbours"), In(x).Halo(2, 1), Out(y), kCount)().notes,
              IsEmpty());
  EXPECT_EQ(y[10], 19);
  ParallelFor(Loop(40, 25), Plain("transpose"), In(x), Out(y).Scattered(), 40, 25);
  EXPECT_EQ(y[1], 40);
  Ints sums(25);
  ParallelFor(Loop(400).WorkGroup(16), Grouped("group_sums"), In(x), Out(sums).PerGroup(1),
              Local<int>(16));
  EXPECT_EQ(sums[0], 120);

  Floats waves(50000), sum(1);
  for (size_t i = 0; i < waves.size(); ++i) waves[i] = std::sin(static_cast<float>(i));
  ParallelFor(waves.size(), Checked("total"), In(waves), Reduce(sum, std::plus{}, 0));
  EXPECT_NEAR(sum[0], std::accumulate(waves.begin(), waves.end(), 0.0), 0.01);
}

TEST_F(CheckTest, CoversArraysAndBodies) {
  const Kernel neighbours = Plain("neighbours");
  Array<int> resident(runtime, kCount);
  EXPECT_THAT(Running(kCount, neighbours, In(resident), Out(y), kCount), Refuses("Halo(2, 1)"));
  const auto body = [&](Chunk& chunk) { chunk.Launch(neighbours, In(x), Out(y), kCount); };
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
  EXPECT_THAT(Running(kCount, Checked("evens"), Out(y)), Refuses("InOut(y)"));
}

}  // namespace
}  // namespace clutil::test
