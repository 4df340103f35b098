#include <span>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

class BadInputTest : public LoopTest {
 protected:
  void TearDown() override { EXPECT_THAT(y, Each(1)) << "a refused loop touched its array"; }

  Kernel add = Plain("add");
  Kernel copy = Plain("copy");
  Kernel expand = Plain("expand");  // whose output needs a promise
  Ints x = Iota(101);
  Ints y = Ints(100, 1);
};

TEST_F(BadInputTest, AWrongNumberOfArgumentsShowsTheSignature) {
  EXPECT_THAT([&] { ParallelFor(100, add, InOut(y)); },
              Refuses("add(int amount, global int* y)", "2 arguments", "given 1"));
}

TEST_F(BadInputTest, AWrongKindOfArgumentSaysWhatToPass) {
  EXPECT_THAT([&] { ParallelFor(100, add, In(x), InOut(y)); }, Refuses("amount", "by value"));
  EXPECT_THAT([&] { ParallelFor(100, add, 1, y.size()); }, Refuses("int* y", "an array"));
  EXPECT_THAT([&] { ParallelFor(100, add, 1, Local<int>(4)); }, Refuses("int* y", "an array"));
  EXPECT_THAT([&] { ParallelFor(100, copy, InOut(x), Out(y)); }, Refuses("int* x", "with In"));
  EXPECT_THAT([&] { ParallelFor(100, Plain("sample"), In(x), 0, In(x), Out(y)); },
              Refuses("image", "PerDevice<Image>"));
}

TEST_F(BadInputTest, AWrongTypeNamesBoth) {
  std::vector<float> floats(100);
  EXPECT_THAT([&] { ParallelFor(100, add, 1.0F, InOut(y)); }, Refuses("takes int", "given float"));
  EXPECT_THAT([&] { ParallelFor(100, add, y.size(), InOut(y)); }, Refuses("given ulong"));
  EXPECT_THAT([&] { ParallelFor(100, add, 1, InOut(floats)); }, Refuses("int", "of float"));
}

TEST_F(BadInputTest, SignednessMattersOnlyWhereItChangesTheValue) {
  EXPECT_THAT([&] { ParallelFor(100, Plain("number"), Out(y), -1, 1); }, Refuses("nx", "hold"));
  std::vector<uint32_t> words(100);
  ParallelFor(100, add, 5U, InOut(words));
  EXPECT_THAT(words, Each(5));
}

TEST_F(BadInputTest, TypedefsAndStructsAreCheckedToo) {
  const Kernel scale = Plain("scale");
  std::vector<float> floats(400);
  std::vector<cl_float2> pairs(200);
  EXPECT_THAT([&] { ParallelFor(9, scale, 2.0, InOut(floats)); }, Refuses("factor", "double"));
  EXPECT_THAT([&] { ParallelFor(9, scale, 2, InOut(floats)); }, Refuses("factor", "takes float"));
  EXPECT_THAT([&] { ParallelFor(9, scale, 2.0F, InOut(y)); }, Refuses("float4", "of int"));
  EXPECT_THAT([&] { ParallelFor(9, scale, 2.0F, InOut(pairs)); }, Refuses("float4", "float2"));
  EXPECT_THAT([&] { ParallelFor(9, Plain("weigh"), 1, InOut(y)); }, Refuses("unit", "12 bytes"));
}

TEST_F(BadInputTest, AShortArrayGivesBothLengths) {
  EXPECT_THAT([&] { ParallelFor(101, add, 1, InOut(y)); }, Refuses("int* y", "101", "100"));
  EXPECT_THAT([&] { ParallelFor(Loop(100).Offset(7), add, 1, InOut(y)); }, Refuses("107"));
  EXPECT_THAT([&] { ParallelFor(Loop(11, 10), Plain("number"), y, 11, 10); }, Refuses("110"));
  EXPECT_THAT([&] { ParallelFor(Loop(99).WorkGroup(8), add, 1, y); },
              Refuses("104", "plain.cl:7", "guard"));
  EXPECT_THAT([&] { ParallelFor(100, Plain("reverse"), y, 98); },
              Refuses("element -1", "plain.cl:24"));
  EXPECT_THAT([&] { ParallelFor(40, expand, x, InOut(y).PerIndex(3)); }, Refuses("120"));
}

TEST_F(BadInputTest, AWriteToAnInNamesItsLine) {
  EXPECT_THAT([&] { ParallelFor(100, add, 1, In(y)); },
              Refuses("is an In", "plain.cl:7", "InOut(y)"));
}

TEST_F(BadInputTest, AnOutputMayNotOverlapAnotherArgument) {
  const std::span all(y);
  EXPECT_THAT([&] { ParallelFor(51, copy, In(all), Out(all.last(51))); },
              Refuses("overlaps", "(x)"));
  EXPECT_THAT([&] { ParallelFor(100, Plain("largest"), In(y), Reduce(y, std::plus{}, 0)); },
              Refuses("overlaps"));
  ParallelFor(50, copy, In(all), Out(all.last(50)));  // only what the loop touches counts
}

TEST_F(BadInputTest, AccessThatMakesNoSenseIsRefused) {
  const auto run = [&](const Access& access) {
    return [this, access] { ParallelFor(100, expand, x, access); };
  };
  EXPECT_THAT(run(In(y).Scattered()), Refuses("only an output"));
  EXPECT_THAT(run(InOut(y).Whole().PerIndex(1)), Refuses("only one"));
  EXPECT_THAT(run(InOut(y).PerIndex(0)), Refuses("at least 1"));
  EXPECT_THAT(run(InOut(y).PerGroup(1)), Refuses("WorkGroup"));
  EXPECT_THAT(run(InOut(y).Mapped({})), Refuses("empty function"));
  EXPECT_THAT(run(InOut(y).Mapped([](Range r) {
                return Range{r.begin, r.end + 1};
              })),
              Refuses("[0, 101)", "has 100"));
  EXPECT_THAT(run(InOut(y).Mapped([](Range r) {
                return Range{r.end, r.begin};
              })),
              Refuses("backwards"));
  EXPECT_THAT(run(InOut(y).Mapped([](Range r) { return Range{0, r.end}; })), Refuses("overlap"));
}

TEST_F(BadInputTest, GroupsAndLocalMemoryMustFitSomeDevice) {
  const Kernel sums = Grouped("group_sums");
  const auto run = [&](const Loop& loop, uint64_t local) {
    return [&, loop, local] { ParallelFor(loop, sums, In(x), Out(y), Local<int>(local)); };
  };
  EXPECT_THAT(run(100, 4), Refuses("tile", "WorkGroup"));
  EXPECT_THAT(run(Loop(100).WorkGroup(1 << 20), 4), Refuses("1048576 is too large", "at most"));
  EXPECT_THAT(run(Loop(100).WorkGroup(4), uint64_t{1} << 62), Refuses("local memory"));
  EXPECT_THAT(run(Loop(100).WorkGroup(0), 4), Refuses("at least 1"));
  EXPECT_THAT(run(Loop(100).WorkGroup(4, 4), 4), Refuses("more dimensions"));
}

TEST_F(BadInputTest, SizesThatOverflowAreRefused) {
  constexpr uint64_t kHuge = uint64_t{1} << 32;
  for (const Loop& loop : {Loop(UINT64_MAX), Loop(kHuge, kHuge), Loop(2).Offset(UINT64_MAX),
                           Loop(2).WorkGroup(UINT64_MAX)}) {
    EXPECT_THAT([&] { ParallelFor(loop, add, 1, InOut(y)); }, Refuses("overflows"));
  }
  EXPECT_THAT([&] { ParallelFor(100, expand, x, InOut(y).PerIndex(kHuge << 30)); },
              Refuses("overflows"));
}

TEST_F(BadInputTest, ABadPolicyIsAnErrorThatNamesIt) {
  EXPECT_THAT([] { Loop(1).Schedule("fastest"); }, Refuses("fastest", "pina", "factoring"));
  const Loop loop = Loop(100).Schedule(StaticPolicy(std::vector<double>(device_count() + 1, 1)));
  EXPECT_THAT([&] { ParallelFor(loop, add, 1, InOut(y)); }, Refuses("static", "weight"));
}

}  // namespace
}  // namespace clutil::test
