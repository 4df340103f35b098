#include "trace_report/steps.hpp"

#include <algorithm>
#include <span>

#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::tools {
namespace {

/// Loops in a step.
constexpr size_t kLongestStep = 64;
/// Fewer are no habit.
constexpr size_t kLeastSteps = 3;
/// Loops of any sizes are compared in so many parts.
constexpr uint64_t kParts = 1 << 20;

std::vector<detail::RangeSet> PartsByDevice(const TracedLoop& loop) {
  const auto part = [&](uint64_t index) {
    const double share = static_cast<double>(std::max(index, loop.range.begin) - loop.range.begin) /
                         static_cast<double>(loop.range.size());
    return detail::Truncate(share * kParts, kParts);
  };
  std::vector<detail::RangeSet> parts(loop.devices.size());
  for (const ChunkRecord& chunk : loop.chunks)
    detail::Insert(parts[chunk.device], {part(chunk.range.begin), part(chunk.range.end)});
  return parts;
}

uint64_t BytesOf(const TracedLoop& loop) {
  uint64_t bytes = 0;
  for (const ChunkRecord& chunk : loop.chunks) bytes += chunk.bytes_up + chunk.bytes_down;
  return bytes;
}

// The longest stretch of whole periods in which each loop is named like the one a period before.
std::span<const TracedLoop> Periodic(std::span<const TracedLoop> loops, size_t period) {
  std::span<const TracedLoop> longest;
  for (size_t begin = 0, end = period; end <= loops.size(); ++end) {
    if (end < loops.size() && loops[end].name == loops[end - period].name) continue;
    const size_t size = detail::RoundDown(end - begin, period);
    if (size > longest.size()) longest = loops.subspan(begin, size);
    begin = end + 1 - period;
  }
  return longest;
}

template <class T>
T Median(std::vector<T> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

Steps SumUp(std::span<const TracedLoop> loops, size_t period) {
  Steps steps{.count = loops.size() / period};
  for (const TracedLoop& loop : loops.first(period)) steps.loops.push_back(loop.name);
  std::vector<Seconds> times(steps.count);
  std::vector<uint64_t> bytes(steps.count);
  std::vector<double> moved(steps.count);
  for (size_t i = 0; i < loops.size(); ++i) {
    times[i / period] += loops[i].time;
    bytes[i / period] += BytesOf(loops[i]);
    moved[i / period] += i > 0 ? MovedShare(loops[i - 1], loops[i]) : 0;
    steps.spent.Add(LossesOf(loops[i]).time);
  }
  steps.time = Median(times);
  steps.bytes = Median(bytes);
  steps.moved = Median(moved);
  return steps;
}

}  // namespace

std::optional<Steps> StepsOf(const Trace& trace) {
  for (size_t period = 1; period <= std::min(kLongestStep, trace.loops.size() / kLeastSteps);
       ++period) {
    const std::span<const TracedLoop> loops = Periodic(trace.loops, period);
    if (loops.size() < kLeastSteps * period || 2 * loops.size() <= trace.loops.size()) continue;
    return period == 1 ? std::nullopt : std::optional(SumUp(loops, period));
  }
  return std::nullopt;
}

double MovedShare(const TracedLoop& before, const TracedLoop& loop) {
  if (!before.resident || !loop.resident || before.runtime != loop.runtime ||
      before.devices.size() != loop.devices.size() || BytesOf(loop) == 0)
    return 0;
  const std::vector<detail::RangeSet> old_parts = PartsByDevice(before);
  const std::vector<detail::RangeSet> parts = PartsByDevice(loop);
  uint64_t moved = 0;
  for (size_t device = 0; device < parts.size(); ++device)
    moved += detail::Count(detail::Difference(parts[device], old_parts[device]));
  return static_cast<double>(moved) / kParts;
}

}  // namespace clutil::tools
