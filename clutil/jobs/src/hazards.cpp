#include "jobs/hazards.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {

void Hazards::SplitAt(uint64_t address) {
  const auto after = segments_.lower_bound(address);
  if (after == segments_.begin()) return;
  Segment& before = std::prev(after)->second;
  if (before.end <= address) return;
  segments_.emplace_hint(after, address, before);
  before.end = address;
}

// Afterwards whole segments tile these addresses.
void Hazards::Cover(Range addresses) {
  SplitAt(addresses.begin);
  SplitAt(addresses.end);
  for (uint64_t at = addresses.begin; at < addresses.end;) {
    auto next = segments_.lower_bound(at);
    if (next == segments_.end() || next->first > at) {
      const uint64_t end =
          next == segments_.end() ? addresses.end : std::min(next->first, addresses.end);
      next = segments_.emplace_hint(next, at, Segment{end});
    }
    at = next->second.end;
  }
}

std::vector<Edge> Hazards::Add(uint64_t task, std::span<const Touch> touches) {
  const auto for_each_segment = [&](const auto& visit) {
    for (const Touch& touch : touches) {
      const auto end = segments_.lower_bound(touch.addresses.end);
      for (auto at = segments_.lower_bound(touch.addresses.begin); at != end; ++at)
        visit(touch, at->second);
    }
  };
  for (const Touch& touch : touches) Cover(touch.addresses);
  std::vector<Edge> edges;
  for_each_segment([&](const Touch& touch, const Segment& segment) {
    for (const uint64_t writer : segment.writer)
      edges.push_back({writer, touch.reads, touch.reads && touch.resident});
    if (!touch.writes) return;
    for (const uint64_t reader : segment.readers) edges.push_back({reader});
  });
  for_each_segment([&](const Touch& touch, Segment& segment) {
    if (touch.writes) segment = {segment.end, {task}};
    if (!touch.writes) segment.readers.push_back(task);
    ++entries_;
  });
  MergeEdges(edges);
  return edges;
}

void Hazards::Prune(const std::function<bool(uint64_t)>& matters) {
  if (entries_ <= kept_) return;
  entries_ = kept_ = 0;
  for (auto at = segments_.begin(); at != segments_.end();) {
    auto& [end, writer, readers] = at->second;
    std::erase_if(writer, std::not_fn(matters));
    std::erase_if(readers, std::not_fn(matters));
    kept_ += writer.size() + readers.size();
    at = writer.empty() && readers.empty() ? segments_.erase(at) : std::next(at);
  }
}

void MergeEdges(std::vector<Edge>& edges) {
  std::ranges::sort(edges, {}, &Edge::earlier);
  std::vector<Edge> merged;
  for (const Edge& edge : edges) {
    if (merged.empty() || merged.back().earlier != edge.earlier) merged.push_back(edge);
    merged.back().needs |= edge.needs;
    merged.back().carries |= edge.carries;
  }
  edges = std::move(merged);
}

}  // namespace clutil::detail
