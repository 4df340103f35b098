#include "stream/network.hpp"

#include <fmt/core.h>

#include <numeric>

#include "clutil/devices/error.hpp"
#include "program/geometry.hpp"
#include "report/readable.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail::stream {
namespace {

[[noreturn]] void RefuseSize(const FilterSettings& filter, const Network& network) {
  throw Error(fmt::format(
      "the steady state of {} to {} is too large: one round and its start-up would hold more than "
      "{} beside {}",
      Mention(*network.root->first), Mention(*network.root->last), BytesText(kMostRoundBytes),
      Mention(filter)));
}

Port AddTape(const FilterSettings& beside, DataType type, uint64_t firings, uint64_t rate,
             Network& network) {
  const uint64_t items = SaturatedProduct(firings, rate);
  if (items > kMostRoundBytes / type.size) RefuseSize(beside, network);
  network.tapes.push_back({type, items});
  return {network.tapes.size() - 1, rate};
}

void AddNode(Actor node, const FilterSettings* filter, Network& network) {
  network.nodes.push_back(std::move(node));
  network.filters.push_back(filter);
}

// Returns the graph's output, which is the last tape so far.
size_t Lay(const Composition& graph, size_t input, Network& network) {
  const uint64_t items = network.tapes[input].items;
  if (graph.filter) {
    const Rates& rates = graph.filter->rates;
    const uint64_t firings = items / rates.pop;
    const Port output = AddTape(*graph.filter, graph.filter->output, firings, rates.push, network);
    AddNode({{{input, rates.pop, rates.peek - rates.pop}}, {output}, firings}, graph.first,
            network);
    return output.tape;
  }
  if (graph.join.empty()) {
    for (const auto& stage : graph.children) input = Lay(*stage, input, network);
    return input;
  }

  std::vector<Port> branches(graph.children.size(), {input});
  if (!graph.split.empty()) {
    const uint64_t turn = std::reduce(graph.split.begin(), graph.split.end());
    for (size_t i = 0; i < branches.size(); ++i)
      branches[i] =
          AddTape(*graph.first, graph.first->input, items / turn, graph.split[i], network);
    AddNode({{{input, turn}}, branches, items / turn}, nullptr, network);
  }
  for (size_t i = 0; i < branches.size(); ++i)
    branches[i] = {Lay(*graph.children[i], branches[i].tape, network), graph.join[i]};
  const uint64_t firings = network.tapes.back().items / graph.join.back();
  const uint64_t turn = std::reduce(graph.join.begin(), graph.join.end());
  const Port output = AddTape(*graph.last, graph.last->output, firings, turn, network);
  AddNode({branches, {output}, firings}, nullptr, network);
  return output.tape;
}

}  // namespace

Network::Network(const FilterGraph& graph)
    : root(Composition::Of(graph)), tapes{{root->first->input, root->pops}} {
  Lay(*root, 0, *this);
  const Fusion all = Fuse(nodes, CountReaders(nodes, tapes.size()));
  start_up = all.whole.inputs.front().halo;
  // From the end, so that the filter whose window is to blame is found first.
  const FilterSettings* beside = root->last;
  for (size_t i = nodes.size(); i-- > 0;) {
    if (filters[i] != nullptr) beside = filters[i];
    for (const Port& port : nodes[i].inputs) {
      const uint64_t firings = SaturatedSum(all.members[i].each, all.members[i].lead);
      const uint64_t items = SaturatedSum(SaturatedProduct(firings, port.rate), port.halo);
      if (items > kMostRoundBytes / tapes[port.tape].type.size) RefuseSize(*beside, *this);
    }
  }
}

std::string Network::NameOf(size_t node) const {
  if (filters[node] != nullptr) return filters[node]->name;
  return nodes[node].outputs.size() > 1 ? "split" : "join";
}

}  // namespace clutil::detail::stream
