#include "trace_report/series.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>

#include "trace_report/steps.hpp"

namespace clutil::tools {

double Series::Share(Seconds part) const {
  return losses.time.total() > Seconds::zero() ? part / losses.time.total() : 0;
}

std::vector<Series> SeriesOf(const Trace& trace) {
  std::vector<Series> all;
  std::map<std::vector<std::string_view>, size_t> positions;
  for (const TracedLoop& loop : trace.loops) {
    std::vector<std::string_view> key{loop.name, loop.policy, loop.client};
    for (const TracedDevice& device : loop.devices) key.emplace_back(device.name);
    const size_t position = positions.try_emplace(key, all.size()).first->second;
    if (position == all.size()) all.emplace_back();
    all[position].runs.push_back(&loop);
    all[position].losses.Add(LossesOf(loop));
    if (&loop != trace.loops.data()) all[position].moved += MovedShare((&loop)[-1], loop);
  }
  const std::optional<Steps> steps = StepsOf(trace);
  for (Series& series : all) {
    series.moved /= static_cast<double>(series.runs.size());
    series.in_step = steps && std::ranges::count(steps->loops, series.runs.front()->name) > 0;
    std::vector<size_t> by_time(series.runs.size());
    std::iota(by_time.begin(), by_time.end(), 0);
    std::ranges::stable_sort(by_time, {}, [&](size_t run) { return series.runs[run]->time; });
    series.median = by_time[(by_time.size() - 1) / 2];
    series.slowest = by_time.back();
  }
  std::ranges::stable_sort(all, std::greater{},
                           [](const Series& series) { return series.losses.time.total(); });
  return all;
}

}  // namespace clutil::tools
