#include "trace_report/losses.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace clutil::tools {
namespace {

using detail::TracedLoop;

/// A change in how many kernels and transfers a device is running.
struct Edge {
  Seconds time;
  int kernels;
  int transfers;
};

TimeSpent Classify(std::span<const ChunkRecord* const> chunks, Seconds end) {
  std::vector<Edge> edges{{end, 0, 0}};
  const auto add = [&](Seconds from, Seconds to, int kernels, int transfers) {
    edges.push_back({std::clamp(from, Seconds::zero(), end), kernels, transfers});
    edges.push_back({std::clamp(to, Seconds::zero(), end), -kernels, -transfers});
  };
  Seconds first = end;
  Seconds last{};
  for (const ChunkRecord* chunk : chunks) {
    add(chunk->kernel.begin, chunk->kernel.end, 1, 0);
    add(chunk->upload.begin, chunk->upload.end, 0, 1);
    add(chunk->download.begin, chunk->download.end, 0, 1);
    const Stage& next = chunk->upload.end > Seconds::zero() ? chunk->upload : chunk->kernel;
    if (chunk->bytes_up > 0) add(next.begin - chunk->setup, next.begin, 0, 1);
    first = std::min(first, chunk->kernel.begin);
    last = std::max(last, chunk->kernel.end);
  }
  std::ranges::sort(edges, {}, &Edge::time);

  TimeSpent spent;
  Edge now{};
  for (const Edge& edge : edges) {
    Seconds& kind = now.kernels > 0     ? spent.work
                    : now.transfers > 0 ? spent.transfers
                    : now.time < first  ? spent.start
                    : now.time >= last  ? spent.tail
                                        : spent.idle;
    kind += edge.time - now.time;
    now = {edge.time, now.kernels + edge.kernels, now.transfers + edge.transfers};
  }
  // A chunk that ran in pieces waited between them, for its data if it had any to move.
  for (const ChunkRecord* chunk : chunks) {
    const Stage& kernel = chunk->kernel;
    const Seconds gaps = std::clamp(kernel.end - kernel.begin - kernel.busy, {}, spent.work);
    spent.work -= gaps;
    (chunk->bytes_up > 0 || chunk->bytes_down > 0 ? spent.transfers : spent.idle) += gaps;
  }
  return spent;
}

// A model allows for the cost of the indices that each device happened to get. A device
// that was left out is not waiting for work, so it has no say.
std::vector<double> Speeds(const TracedLoop& loop, const std::vector<DevicePart>& parts) {
  constexpr Seconds kInstant{1e-15};
  bool learned = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    learned &= parts[i].chunks == 0 || loop.devices[i].item > Seconds::zero();
  }
  const bool any_stayed = std::ranges::any_of(loop.chunks, [&](const ChunkRecord& chunk) {
    return loop.devices[chunk.device].left_out.empty();
  });
  std::vector<double> speeds(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].chunks == 0 || (any_stayed && !loop.devices[i].left_out.empty())) continue;
    const Seconds item = learned ? loop.devices[i].item : parts[i].time.work / parts[i].items;
    speeds[i] = 1 / std::max(item, kInstant).count();
  }
  return speeds;
}

}  // namespace

void TimeSpent::Add(const TimeSpent& other, double weight) {
  work += weight * other.work;
  transfers += weight * other.transfers;
  start += weight * other.start;
  tail += weight * other.tail;
  idle += weight * other.idle;
}

void DevicePart::Add(const DevicePart& other) {
  chunks += other.chunks;
  items += other.items;
  bytes_up += other.bytes_up;
  bytes_down += other.bytes_down;
  setup += other.setup;
  time.Add(other.time);
}

void Losses::Add(const Losses& other) {
  devices.resize(other.devices.size());
  for (size_t i = 0; i < devices.size(); ++i) devices[i].Add(other.devices[i]);
  time.Add(other.time);
}

Losses LossesOf(const TracedLoop& loop) {
  Losses losses{std::vector<DevicePart>(loop.devices.size())};
  if (loop.chunks.empty()) losses.time.start = loop.time;
  std::vector<std::vector<const ChunkRecord*>> chunks(loop.devices.size());
  for (const ChunkRecord& chunk : loop.chunks) {
    chunks[chunk.device].push_back(&chunk);
    const double items =
        static_cast<double>(chunk.range.size()) * static_cast<double>(loop.items_per_index);
    losses.devices[chunk.device].Add({1, items, chunk.bytes_up, chunk.bytes_down, chunk.setup});
  }
  for (size_t i = 0; i < chunks.size(); ++i) {
    if (!chunks[i].empty()) losses.devices[i].time = Classify(chunks[i], loop.time);
  }
  const std::vector<double> speeds = Speeds(loop, losses.devices);
  const double total = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  for (size_t i = 0; i < speeds.size(); ++i) {
    if (speeds[i] > 0) losses.time.Add(losses.devices[i].time, speeds[i] / total);
  }
  return losses;
}

}  // namespace clutil::tools
