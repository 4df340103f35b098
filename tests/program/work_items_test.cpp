#include "support/loop_test.hpp"
#include "support/plain_launch.hpp"

namespace clutil::test {
namespace {

class WorkItemShapeTest : public LoopTest, public testing::WithParamInterface<Shape> {};

TEST_P(WorkItemShapeTest, EveryFunctionAnswersAsInOnePlainLaunch) {
  const Shape& shape = GetParam();
  const Kernel describe = Grouped("describe");
  const std::vector<size_t> global = shape.global();
  const size_t per_index =
      std::accumulate(global.begin(), global.end() - 1, size_t{24}, std::multiplies{});
  std::vector<uint32_t> actual(per_index * (shape.first + global.back()), 7);
  std::vector<uint32_t> expected = actual;

  shape.Run(PlainLaunch(describe, runtime.devices()[0]).Array(expected));
  ParallelFor(Chopped(shape.loop(), 3 * shape.group.back()), describe,
              Out(actual).PerIndex(per_index));
  EXPECT_EQ(actual, expected);
}

INSTANTIATE_TEST_SUITE_P(Shapes, WorkItemShapeTest,
                         testing::Values(Shape{{800}, {16}}, Shape{{800}, {16}, 37},
                                         Shape{{10, 60}, {4, 2}}, Shape{{10, 60}, {4, 2}, 5},
                                         Shape{{3, 4, 40}, {2, 2, 2}, 3}));

using WorkItemTest = LoopTest;

TEST_F(WorkItemTest, AKernelThatAsksSeesOneGroupSizeThatDividesTheLoop) {
  for (const size_t n : {6400U, 1001U, 1009U}) {
    Ints sizes(n);
    ParallelFor(Chopped(n, 100), Grouped("group_size"), Out(sizes));
    EXPECT_THAT(sizes, Each(sizes[0]));
    EXPECT_EQ(n % static_cast<size_t>(sizes[0]), 0);
  }
}

TEST_F(WorkItemTest, EachGroupHasItsOwnLocalVariables) {
  Ints changes(1 << 18, -1);
  ParallelFor(Shared(Loop(changes.size()).WorkGroup(16)), Grouped("remember"), Out(changes));
  EXPECT_THAT(changes, Each(0));
}

TEST_F(WorkItemTest, GroupsAndPerGroupCountFromTheOffset) {
  const Ints x(5 + 16 * 300, 1);
  Ints sums(301, -1);
  ParallelFor(Shared(Loop(4800).Offset(5).WorkGroup(16)), Grouped("group_sums"), In(x),
              Out(sums).PerGroup(1), Local<int32_t>(16));
  EXPECT_EQ(sums.back(), -1);
  sums.pop_back();
  EXPECT_THAT(sums, Each(16));
}

TEST_F(WorkItemTest, ARequiredGroupIsUsedButRoundsUpOnlyWhenAsked) {
  const Kernel required = Grouped("required");
  Ints y(1000);
  EXPECT_THAT([&] { ParallelFor(1000, required, Out(y), 1000); }, Refuses("WorkGroup(32"));
  EXPECT_THAT([&] { ParallelFor(Loop(1000).WorkGroup(8), required, Out(y), 1000); },
              Refuses("unlike the loop's"));
  ParallelFor(Shared(992), required, Out(y), 1000);
  EXPECT_EQ(std::ranges::count(y, 32), 992);
  ParallelFor(Shared(Loop(1000).WorkGroup(32)), required, Out(y), 1000);
  EXPECT_THAT(y, Each(32));
}

TEST_F(WorkItemTest, ANameMadeByTokenPastingIsFoundToo) {
  const Kernel sizes = runtime
                           .Compile(
                               "#define ASK(what) get_##what(0)\n"
                               "kernel void k(global int* y) { y[ASK(global_id)] = "
                               "ASK(global_size); }")
                           .GetKernel("k");
  Ints y(4096);
  ParallelFor(Shared(y.size()), sizes, Out(y));
  EXPECT_THAT(y, Each(4096));
}

using WorkItemEmulatedTest = EmulatedTest;

TEST_F(WorkItemEmulatedTest, NewSizesAndOffsetsCauseNoBuild) {
  const Kernel sizes = Grouped("group_size");
  const Kernel number = Plain("number");
  Ints y(9000);
  ParallelFor(Loop(64).Offset(1), sizes, Out(y));
  const uint64_t before = Count(&emulator::Counters::builds);
  for (const uint32_t n : {2U, 10U, 20U}) {
    ParallelFor(n * size_t{64}, sizes, Out(y));
    ParallelFor(Loop(n * size_t{64}).Offset(n), sizes, Out(y));
    ParallelFor(Loop(n, n, n).Offset(1), number, Out(y), n, n);
  }
  EXPECT_EQ(Count(&emulator::Counters::builds), before);
}

}  // namespace
}  // namespace clutil::test
