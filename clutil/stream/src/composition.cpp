#include "stream/composition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "clutil/devices/error.hpp"
#include "program/geometry.hpp"
#include "report/readable.hpp"
#include "scheduler/rounding.hpp"
#include "stream/spelling.hpp"

namespace clutil {
namespace detail {
namespace {

// A driver compiles so many in minutes.
constexpr uint64_t kMostFilters = 10000;
// A joiner takes a kernel argument for each branch, so wider split-joins are nested.
constexpr size_t kMostBranches = 32;
// The same goes for state.
constexpr size_t kMostState = 32;

using Graphs = std::span<const FilterGraph>;
using Weights = std::span<const uint64_t>;

std::string WhyInvalid(const FilterSettings& filter) {
  const Rates& rates = filter.rates;
  if (rates.pop == 0 || rates.push == 0) return "must pop and push at least 1 item";
  if (rates.peek < rates.pop)
    return fmt::format("peeks {} items, fewer than the {} that it pops", rates.peek, rates.pop);
  if (filter.state.size() > kMostState)
    return fmt::format("has more than {} State variables; use an array", kMostState);
  std::set<std::string_view> names;
  for (const auto* variables : {&filter.constants, &filter.state}) {
    for (const FilterVariable& variable : *variables) {
      const std::string& name = variable.name;
      if (name != stream::Identifier(name) || name.starts_with("clutil_") ||
          name.starts_with("CLUTIL_"))
        return fmt::format("cannot have a variable named \"{}\"", Printable(name));
      if (!names.insert(name).second) return fmt::format("has two variables named {}", name);
      if (variable.bytes.empty()) return fmt::format("has an empty array {}", name);
    }
  }
  return {};
}

std::string Mention(const Composition& graph) {
  if (graph.first == graph.last) return Mention(*graph.first);
  return fmt::format("{} to {}", Mention(*graph.first), Mention(*graph.last));
}

void RequireHoldable(const Composition& graph) {
  if (SaturatedProduct(graph.pops, graph.first->input.size) <= kMostRoundBytes &&
      SaturatedProduct(graph.pushes, graph.last->output.size) <= kMostRoundBytes) {
    return;
  }
  throw Error(fmt::format(
      "the steady state of {} is too large: one round would hold more than {}; choose rates "
      "with more factors in common",
      Mention(graph), BytesText(kMostRoundBytes)));
}

// The least factor that makes `count` a multiple of `unit`.
uint64_t Shortfall(uint64_t count, uint64_t unit) { return unit / std::gcd(count, unit); }

void Adopt(const FilterGraph& graph, Composition& parent) {
  const Composition& child = *parent.children.emplace_back(Composition::Of(graph));
  parent.size += child.size;
  if (parent.size > kMostFilters) {
    throw Error(fmt::format("a graph may have at most {} filters, pipelines and split-joins",
                            kMostFilters));
  }
  if (parent.first == nullptr) parent.first = child.first;
  parent.last = child.last;
}

std::vector<uint64_t> WeightsOf(const RoundRobin& given, Graphs branches, std::string_view role) {
  if (branches.empty()) throw Error("a SplitJoin needs at least 1 branch");
  std::vector<uint64_t> weights = given.weights;
  if (weights.size() <= 1) weights.resize(branches.size(), weights.empty() ? 1 : weights[0]);
  const auto reject = [&](std::string_view problem) {
    throw Error(
        fmt::format("the {} beside {} {}", role, Mention(*Composition::Of(branches[0])), problem));
  };
  if (weights.size() != branches.size())
    reject(fmt::format("has {} weights for {} branches", weights.size(), branches.size()));
  if (std::ranges::min(weights) == 0 || std::ranges::max(weights) > kMostRoundBytes)
    reject(fmt::format("needs weights from 1 to {}", kMostRoundBytes));
  return weights;
}

void CheckBranches(const Composition& graph) {
  const Composition& a = *graph.children.front();
  const auto fed = [&](size_t i) { return graph.split.empty() ? 1 : graph.split[i]; };
  // What a branch gives the joiner, in its turns, for one turn of the splitter.
  const auto over = [&](size_t i) { return __uint128_t{fed(i)} * graph.children[i]->pushes; };
  const auto under = [&](size_t i) { return graph.join[i] * graph.children[i]->pops; };
  const auto rates = [&](size_t i) {
    const Composition& branch = *graph.children[i];
    return fmt::format("{} is given {} at a time, makes {} of {}, and is asked for {}",
                       Mention(branch), fed(i), branch.pushes, branch.pops, graph.join[i]);
  };
  for (size_t i = 1; i < graph.children.size(); ++i) {
    const Composition& b = *graph.children[i];
    if (a.first->input != b.first->input) {
      throw Error(fmt::format("{} pops {} and {} pops {}, but one splitter feeds both",
                              Mention(*a.first), stream::TypeName(a.first->input),
                              Mention(*b.first), stream::TypeName(b.first->input)));
    }
    if (a.last->output != b.last->output) {
      throw Error(fmt::format("{} pushes {} and {} pushes {}, but one joiner takes both",
                              Mention(*a.last), stream::TypeName(a.last->output), Mention(*b.last),
                              stream::TypeName(b.last->output)));
    }
    if (over(0) * under(i) != over(i) * under(0)) {
      throw Error(fmt::format("the rates of a SplitJoin disagree, so items would pile up: {}; {}",
                              rates(0), rates(i)));
    }
  }
}

uint64_t Sum(Weights weights) { return std::reduce(weights.begin(), weights.end()); }

// A round has the fewest turns of the splitter that give every branch and the joiner whole ones.
void SolveRound(Composition& graph) {
  const auto fed = [&](size_t i) { return graph.split.empty() ? 1 : graph.split[i]; };
  const uint64_t turn = graph.split.empty() ? 1 : Sum(graph.split);
  uint64_t turns = 1;
  const auto lengthen = [&](uint64_t factor) {
    turns = SaturatedProduct(turns, factor);
    graph.pops = SaturatedProduct(turns, turn);
    RequireHoldable(graph);
  };
  lengthen(1);
  for (size_t i = 0; i < graph.children.size(); ++i)
    lengthen(Shortfall(turns * fed(i), graph.children[i]->pops));
  const Composition& branch = *graph.children.front();
  const auto made = [&] { return turns * fed(0) / branch.pops * branch.pushes; };
  lengthen(Shortfall(made(), graph.join.front()));
  graph.pushes = SaturatedProduct(made() / graph.join.front(), Sum(graph.join));
  RequireHoldable(graph);
}

FilterGraph Join(Weights split, Graphs branches, Weights join) {
  Composition graph{.split = {split.begin(), split.end()}, .join = {join.begin(), join.end()}};
  for (const FilterGraph& branch : branches) Adopt(branch, graph);
  CheckBranches(graph);
  SolveRound(graph);
  if (branches.size() <= kMostBranches) return Composition::Wrap(std::move(graph));

  std::vector<FilterGraph> groups;
  std::vector<uint64_t> splits;
  std::vector<uint64_t> joins;
  for (size_t at = 0; at < branches.size(); at += kMostBranches) {
    const size_t count = std::min(kMostBranches, branches.size() - at);
    const Weights own_split = split.empty() ? split : split.subspan(at, count);
    groups.push_back(Join(own_split, branches.subspan(at, count), join.subspan(at, count)));
    if (!split.empty()) splits.push_back(Sum(own_split));
    joins.push_back(Sum(join.subspan(at, count)));
  }
  return Join(splits, groups, joins);
}

}  // namespace

std::string Mention(const FilterSettings& filter) {
  return fmt::format("filter \"{}\"", Printable(filter.name));
}

}  // namespace detail

using detail::Composition, detail::Mention, detail::SaturatedProduct, detail::stream::TypeName;

FilterGraph::FilterGraph(detail::FilterSettings filter) {
  if (filter.rates.peek == 0) filter.rates.peek = filter.rates.pop;
  if (const std::string problem = detail::WhyInvalid(filter); !problem.empty())
    throw Error(fmt::format("{} {}", Mention(filter), problem));
  const auto root = std::make_shared<Composition>(Composition{std::move(filter)});
  root->first = root->last = &*root->filter;
  root->pops = root->filter->rates.pop;
  root->pushes = root->filter->rates.push;
  detail::RequireHoldable(*root);
  root_ = root;
}

FilterGraph Pipeline(const std::vector<FilterGraph>& stages) {
  if (stages.empty()) throw Error("a Pipeline needs at least 1 stage");
  Composition graph{.pops = 1, .pushes = 1};
  for (const FilterGraph& stage : stages) {
    const Composition& next = *Composition::Of(stage);
    if (graph.last != nullptr && graph.last->output != next.first->input) {
      throw Error(fmt::format("{} pushes {}, but {} after it pops {}", Mention(*graph.last),
                              TypeName(graph.last->output), Mention(*next.first),
                              TypeName(next.first->input)));
    }
    detail::Adopt(stage, graph);
    const uint64_t factor = detail::Shortfall(graph.pushes, next.pops);
    graph.pops *= factor;
    graph.pushes = SaturatedProduct(graph.pushes * factor / next.pops, next.pushes);
    detail::RequireHoldable(graph);
  }
  return Composition::Wrap(std::move(graph));
}

FilterGraph SplitJoin(Duplicate /*split*/, const std::vector<FilterGraph>& branches,
                      const RoundRobin& join) {
  return detail::Join({}, branches, detail::WeightsOf(join, branches, "joiner"));
}

FilterGraph SplitJoin(const RoundRobin& split, const std::vector<FilterGraph>& branches,
                      const RoundRobin& join) {
  return detail::Join(detail::WeightsOf(split, branches, "splitter"), branches,
                      detail::WeightsOf(join, branches, "joiner"));
}

}  // namespace clutil
