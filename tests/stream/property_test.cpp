#include "stream/batch_counter.hpp"
#include "stream/partition.hpp"
#include "stream/random_graph.hpp"
#include "support/loops.hpp"

namespace clutil::test {
namespace {

using detail::stream::Actor, detail::stream::Network, detail::stream::Part, detail::stream::Stretch;

TEST(RandomGraphTest, YieldsWhatTheInterpreterDoesAndNeedsNoItemFewer) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker maker(seed);
    const RandomGraph made = maker.Make(2);
    const Network network(made.graph);
    const auto interpret = [&](uint64_t count) { return made.interpret(Words(count)).size(); };
    const uint64_t input = maker.Between(0, 500);
    const uint64_t output = interpret(input);
    ASSERT_EQ(Yield(network.nodes, network.tapes.size(), input), output);
    if (output == 0) continue;
    const uint64_t need = Need(network.nodes, network.tapes.size(), output);
    ASSERT_EQ(interpret(need), output);
    ASSERT_LT(interpret(need - 1), output);
  }
}

TEST(RandomGraphTest, PartsFitTheChipAndLeaveNoMoreOverAsTheStreamGoesOn) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    GraphMaker maker(seed);
    const Network network(maker.Make(2).graph);
    const uint64_t local_bytes = maker.Between(1024, 32768);
    std::vector<Actor> actors;
    uint64_t next_node = 0;
    for (const Part& part : Partition(network, {local_bytes, 65536}, /*fuse=*/true)) {
      ASSERT_EQ(std::exchange(next_node, part.nodes().end), part.nodes().begin);
      ASSERT_LE(StagedBytes(part, network), local_bytes);
      ASSERT_TRUE(!part.stateful || part.nodes().size() == 1);
      actors.push_back(part.actor());
    }
    ASSERT_EQ(next_node, network.nodes.size());

    detail::stream::BatchCounter counter(actors, network.tapes.size());
    const uint64_t round = network.tapes.front().items;
    const std::vector<Stretch> early = counter.Next(1000 * round).tapes;
    const std::vector<Stretch> late = counter.Next(9000 * round).tapes;
    for (size_t i = 0; i < early.size(); ++i)
      ASSERT_EQ(late[i].end - late[i].kept, early[i].end - early[i].kept);
  }
}

class RandomStreamTest : public testing::TestWithParam<unsigned> {};

TEST_P(RandomStreamTest, GivesTheInterpretersResults) {
  GraphMaker maker(GetParam());
  const RandomGraph made = maker.Make(2);
  const Network network(made.graph);
  const uint64_t round = network.tapes.front().items;
  const StreamOptions options{.tail = GetParam() % 2 == 0 ? Tail::kDrop : Tail::kPad,
                              .batch = GetParam() % 3 == 0 ? 0 : maker.Between(500, 9000),
                              .fuse = GetParam() % 5 != 4};
  const Runtime runtime({.policy = GetParam() % 4 == 0 ? PinaPolicy() : DynamicPolicy(1),
                         .patience = Seconds::max()});
  const Stream<uint32_t> stream(runtime, made.graph, options);
  SCOPED_TRACE(stream.Plan());

  for (const size_t count : {maker.Between(0, 50), maker.Between(20000, 30000)}) {
    const Words input = RandomWords(count);
    Words expected = made.interpret(input);
    if (options.tail == Tail::kPad) {
      Words padded = input;
      padded.resize(count + round + network.start_up);
      expected = made.interpret(padded);
      expected.resize((count + round - 1) / round * network.tapes.back().items);
    }
    Words output(stream.OutputSize(count));
    EXPECT_EQ(stream.Run(input, output).items_out, expected.size());
    ASSERT_EQ(output, expected);

    output.clear();
    size_t at = 0;
    const auto read = [&](std::span<uint32_t> room) {
      const size_t some = std::min({room.size(), count - at, maker.Between(1, 3000)});
      std::copy_n(input.data() + std::exchange(at, at + some), some, room.begin());
      return some;
    };
    stream.Run(read, [&](std::span<const uint32_t> items) {
      output.insert(output.end(), items.begin(), items.end());
    });
    ASSERT_EQ(output, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomStreamTest, testing::Range(0U, 10U));

}  // namespace
}  // namespace clutil::test
