// What is worked out before anything is compiled.

#include <clutil/stream.hpp>

#include "stream/partition.hpp"
#include "support/loops.hpp"

namespace clutil::test {
namespace {

using detail::stream::Network, detail::stream::Part;

Filter<float> Rated(const char* name, uint64_t pop, uint64_t push, uint64_t peek = 0) {
  return {name, {.pop = pop, .peek = peek, .push = push}, ""};
}

template <class Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::vector<Part> PartsOf(const FilterGraph& graph, uint64_t local_bytes = 32768) {
  return Partition(Network(graph), {local_bytes, 65536}, /*fuse=*/true);
}

TEST(GraphTest, SolvesTheSteadyStateAndTheStartUp) {
  const Network network(Pipeline({Rated("up", 2, 3), Rated("fir", 4, 1, 9)}));
  EXPECT_EQ(network.nodes[0].firings, 4);
  EXPECT_EQ(network.nodes[1].firings, 3);
  EXPECT_EQ(network.tapes.front().items, 8);
  EXPECT_EQ(network.start_up, 4);  // 5 more items take 2 more firings
}

TEST(GraphTest, ClashingTypesNameBothFilters) {
  const Filter<int32_t> count("count", {}, "");
  EXPECT_EQ(ErrorOf([&] {
              Pipeline({Rated("gain", 1, 1), count});
            }),
            R"(filter "gain" pushes float, but filter "count" after it pops int)");
  EXPECT_THAT(ErrorOf([&] {
                SplitJoin(Duplicate(), {Rated("gain", 1, 1), count});
              }),
              HasSubstr(R"("gain" pops float and filter "count" pops int)"));
  const Filter<float, cl_short2> pair("pair", {}, "");
  EXPECT_THAT(ErrorOf([&] {
                SplitJoin(Duplicate(), {Rated("gain", 1, 1), pair});
              }),
              HasSubstr(R"("pair" pushes short2, but one joiner)"));
}

TEST(GraphTest, RatesThatWouldPileItemsUpNameBothBranches) {
  const std::vector<FilterGraph> branches{Rated("keep", 1, 1), Rated("halve", 2, 1)};
  EXPECT_THAT(ErrorOf([&] { SplitJoin(Duplicate(), branches); }),
              testing::ContainsRegex(R"(disagree.*"keep".*"halve" .* makes 1 of 2)"));
  EXPECT_NO_THROW(SplitJoin(Duplicate(), branches, {{2, 1}}));
  EXPECT_THAT(ErrorOf([&] {
                SplitJoin(RoundRobin{{1, 2, 3}}, branches);
              }),
              HasSubstr("3 weights for 2 branches"));
  EXPECT_THAT(ErrorOf([&] { SplitJoin(RoundRobin{{1, 0}}, branches); }), HasSubstr("from 1 to"));
}

TEST(GraphTest, RefusesWhatIsTooLargeToHold) {
  EXPECT_THAT(ErrorOf([] {
                Pipeline({Rated("a", 1009, 1), Rated("b", 1013, 1), Rated("c", 1019, 1)});
              }),
              HasSubstr(R"(steady state of filter "a" to filter "c" is too large)"));
  EXPECT_THAT(ErrorOf([] {
                Network(Pipeline({Rated("a", 9, 1), Rated("far", 1, 1, UINT64_MAX)}));
              }),
              HasSubstr(R"(beside filter "far")"));
  EXPECT_THAT(ErrorOf([] {
                for (FilterGraph graph = Rated("a", 1, 1);;) graph = Pipeline({graph, graph});
              }),
              HasSubstr("at most 10000 filters"));
  EXPECT_THAT(
      ErrorOf([] { PartsOf(Rated("long", 1, 1).Constant("taps", std::vector<float>(20000))); }),
      HasSubstr(R"("long" has 80000 bytes of constants)"));
}

TEST(GraphTest, RefusesFiltersThatMakeNoSense) {
  const auto error = [](const Filter<float>& filter) {
    return ErrorOf([&] { Pipeline({filter}); });
  };
  EXPECT_THAT(error(Rated("a", 0, 1)), HasSubstr("at least 1"));
  EXPECT_THAT(error(Rated("a", 3, 1, 2)), HasSubstr("fewer than the 3 that it pops"));
  EXPECT_THAT(error(Rated("a", 1, 1).Constant("x = 1; int y", 1)), HasSubstr("cannot have"));
  EXPECT_THAT(error(Rated("a", 1, 1).Constant("x", 1).State("x", 1)), HasSubstr("two variables"));
  EXPECT_THAT(error(Rated("a", 1, 1).State("x", Ints())), HasSubstr("empty array x"));
  EXPECT_THAT(ErrorOf([] { Pipeline({}); }), HasSubstr("at least 1 stage"));
  EXPECT_THAT(ErrorOf([] { SplitJoin(Duplicate(), {}); }), HasSubstr("at least 1 branch"));
}

TEST(GraphTest, FusesInPrivateMemoryUntilAFilterPeeks) {
  const FilterGraph light = Rated("light", 1, 1);
  const std::vector<Part> parts = PartsOf(Pipeline({light, light, Rated("fir", 1, 1, 32), light}));
  ASSERT_EQ(parts.size(), 1);
  ASSERT_EQ(parts[0].clusters.size(), 2);
  EXPECT_EQ(parts[0].clusters[1].nodes, (Range{2, 4}));
  EXPECT_EQ(parts[0].actor().inputs[0].halo, 31);
}

TEST(GraphTest, CutsAtStateAndWhereTheChipIsFull) {
  const FilterGraph fir = Rated("fir", 1, 1, 32);
  EXPECT_EQ(PartsOf(Pipeline({fir, Rated("iir", 1, 1).State("y", 0.0F), fir})).size(), 3);
  EXPECT_EQ(PartsOf(Pipeline(std::vector(4, fir))).size(), 1);
  EXPECT_GT(PartsOf(Pipeline(std::vector(4, fir)), 4096).size(), 1);
}

}  // namespace
}  // namespace clutil::test
