#pragma once

// Random graphs, each with a plain interpreter that shares no code with the library.

#include <algorithm>
#include <clutil/stream.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "kernels.hpp"

namespace clutil::test {

using Words = std::vector<uint32_t>;

struct RandomGraph {
  FilterGraph graph;
  std::function<Words(const Words&)> interpret;
  uint64_t pops;  ///< With `pushes`, its ratio.
  uint64_t pushes;
};

class GraphMaker {
 public:
  explicit GraphMaker(unsigned seed) : random_(seed) {}

  uint64_t Between(uint64_t least, uint64_t most) { return least + random_() % (most - least + 1); }

  RandomGraph Make(int depth) {
    if (depth == 0) return MakeFilter();
    std::vector<RandomGraph> children;
    for (uint64_t count = Between(2, 3); count > 0; --count)
      children.push_back(Make(Between(0, 2) == 0 ? 0 : depth - 1));
    return Between(0, 1) == 0 ? MakePipeline(children)
                              : MakeSplitJoin(children, Between(0, 1) == 0);
  }

 private:
  RandomGraph MakeFilter() {
    Rates rates{.pop = Between(1, 2), .push = Between(1, 2)};
    if (Between(0, 7) == 0) rates.pop = rates.push = Between(3, 70);
    rates.peek = rates.pop + (Between(0, 2) == 0 ? Between(1, 9) : 0);
    const bool stateful = Between(0, 5) == 0;
    const auto salt = static_cast<uint32_t>(random_());
    const char* remember =
        stateful ? "#define REMEMBER(x) (memory = memory * 3 + x)\n" : "#define REMEMBER(x) x\n";
    Filter<uint32_t> filter("scramble", rates,
                            remember + std::string(kernels::kScramble.text()) + "#undef REMEMBER");
    filter.Constant("salt", salt).Constant("pops", rates.pop).Constant("peeks", rates.peek);
    filter.Constant("pushes", rates.push);
    if (stateful) filter.State("memory", salt);

    const auto interpret = [=](const Words& input) {
      Words output;
      uint32_t memory = salt;
      for (size_t at = 0; at + rates.peek <= input.size(); at += rates.pop) {
        uint32_t hash = salt;
        for (size_t i = 0; i < rates.peek; ++i) hash = hash * 31 + input[at + i];
        for (size_t i = 0; i < rates.pop; ++i) hash ^= input[at + i] >> 3;
        if (stateful) hash = memory = memory * 3 + hash;
        for (uint32_t i = 0; i < rates.push; ++i) output.push_back(hash * 7 + i);
      }
      return output;
    };
    return {filter, interpret, rates.pop, rates.push};
  }

  static std::vector<FilterGraph> GraphsOf(const std::vector<RandomGraph>& children) {
    std::vector<FilterGraph> graphs;
    graphs.reserve(children.size());
    for (const RandomGraph& child : children) graphs.push_back(child.graph);
    return graphs;
  }

  static RandomGraph MakePipeline(const std::vector<RandomGraph>& stages) {
    const auto interpret = [stages](Words items) {
      for (const RandomGraph& stage : stages) items = stage.interpret(items);
      return items;
    };
    RandomGraph made{Pipeline(GraphsOf(stages)), interpret, 1, 1};
    for (const RandomGraph& stage : stages) {
      const uint64_t common = std::gcd(made.pops * stage.pops, made.pushes * stage.pushes);
      made.pops = made.pops * stage.pops / common;
      made.pushes = made.pushes * stage.pushes / common;
    }
    return made;
  }

  // Splitters and joiners move whole turns only.
  static Words InterpretSplitJoin(const Words& input, const std::vector<uint64_t>& split,
                                  const std::vector<RandomGraph>& branches,
                                  const std::vector<uint64_t>& join) {
    std::vector<Words> tapes(branches.size(), split.empty() ? input : Words());
    const uint64_t turn = std::reduce(split.begin(), split.end());
    for (size_t at = 0; turn > 0 && at + turn <= input.size();) {
      for (size_t i = 0; i < tapes.size(); ++i) {
        for (uint64_t n = 0; n < split[i]; ++n) tapes[i].push_back(input[at++]);
      }
    }
    uint64_t turns = UINT64_MAX;
    for (size_t i = 0; i < tapes.size(); ++i) {
      tapes[i] = branches[i].interpret(tapes[i]);
      turns = std::min(turns, tapes[i].size() / join[i]);
    }
    Words output;
    for (uint64_t round = 0; round < turns; ++round) {
      for (size_t i = 0; i < tapes.size(); ++i) {
        for (uint64_t n = 0; n < join[i]; ++n) output.push_back(tapes[i][round * join[i] + n]);
      }
    }
    return output;
  }

  RandomGraph MakeSplitJoin(const std::vector<RandomGraph>& branches, bool duplicate) {
    std::vector<uint64_t> split;
    uint64_t turns = 1;
    for (const RandomGraph& branch : branches) {
      if (!duplicate) split.push_back(Between(1, 3));
      turns = std::lcm(turns, branch.pops);
    }
    std::vector<uint64_t> join;
    uint64_t common = 0;
    for (size_t i = 0; i < branches.size(); ++i) {
      join.push_back(turns * (duplicate ? 1 : split[i]) / branches[i].pops * branches[i].pushes);
      common = std::gcd(common, join.back());
    }
    const uint64_t pushes = std::reduce(join.begin(), join.end());
    const uint64_t pops = turns * (duplicate ? 1 : std::reduce(split.begin(), split.end()));
    for (uint64_t& weight : join) weight /= common;
    return {duplicate ? SplitJoin(Duplicate(), GraphsOf(branches), {join})
                      : SplitJoin(RoundRobin{split}, GraphsOf(branches), {join}),
            [=](const Words& input) { return InterpretSplitJoin(input, split, branches, join); },
            pops / std::gcd(pops, pushes), pushes / std::gcd(pops, pushes)};
  }

  std::mt19937 random_;
};

inline Words RandomWords(size_t count) {
  Words words(count);
  std::ranges::generate(
      words, [random = std::minstd_rand()]() mutable { return static_cast<uint32_t>(random()); });
  return words;
}

}  // namespace clutil::test
