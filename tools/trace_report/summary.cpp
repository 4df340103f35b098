#include "trace_report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/bottleneck.hpp"
#include "report/readable.hpp"
#include "text/terminal.hpp"
#include "trace_report/advice.hpp"

namespace clutil::tools {
namespace {

using detail::CountText, detail::TimeText;

/// About two screens.
constexpr size_t kMostShown = 8;

Table::Row WithShares(Table::Row row, const Series& series, const TimeSpent& time) {
  for (const Seconds part : {time.work, time.start, time.transfers, time.idle, time.tail}) {
    row.push_back(PercentText(series.Share(part)));
  }
  return row;
}

// In the run of median time.
std::string BoundOf(const Series& series, size_t device) {
  detail::Bottleneck bottleneck;
  for (const ChunkRecord& chunk : series.typical().chunks) {
    if (chunk.device == device) bottleneck.Add(chunk);
  }
  return std::string(detail::BoundName(bottleneck.bound()));
}

// After the last run.
const std::string& ConfigOf(const Series& series, size_t device) {
  return series.runs.back()->devices[device].config;
}

std::string SeriesText(const Series& series) {
  const TracedLoop& loop = series.typical();
  const std::string client = loop.client.empty() ? "" : " of " + loop.client;
  std::string text = Printable(fmt::format("{}{} ({}): ", loop.name, client, loop.policy));
  if (series.runs.size() > 1) {
    text += fmt::format("{} runs in {}, median ", CountText(series.runs.size()),
                        TimeText(series.losses.time.total()));
  }
  text += TimeText(loop.time) + '\n';

  DevicePart all;
  for (const DevicePart& part : series.losses.devices) all.Add(part);
  Table table("<>>>>>>><", {"device", "items", "chunks", "work", "start", "transfers", "idle",
                            "tail", "bound by"});
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    const DevicePart& part = series.losses.devices[i];
    if (part.chunks == 0) continue;
    Table::Row row = WithShares(
        {loop.devices[i].name, PercentText(part.items / all.items), CountText(part.chunks)}, series,
        part.time);
    row.push_back(BoundOf(series, i));
    if (!ConfigOf(series, i).empty()) row.back() += fmt::format(" ({})", ConfigOf(series, i));
    table.Add(row);
  }
  Table::Row sums =
      WithShares({"all, by speed", "", CountText(all.chunks)}, series, series.losses.time);
  sums.emplace_back();
  table.Add(sums);
  text += table.Text("  ");
  for (const std::string& advice : Advise(series)) text += "  - " + Printable(advice) + '\n';
  return text;
}

Json TimeJson(const TimeSpent& time) {
  return {{"work_s", time.work.count()},
          {"start_s", time.start.count()},
          {"transfers_s", time.transfers.count()},
          {"idle_s", time.idle.count()},
          {"tail_s", time.tail.count()}};
}

}  // namespace

std::string SummaryText(std::span<const Series> all) {
  if (all.empty()) return "The trace has no loops.\n";
  std::string text;
  for (const Series& series : all.first(std::min(all.size(), kMostShown))) {
    if (!text.empty()) text += '\n';
    text += SeriesText(series);
  }
  if (all.size() > kMostShown) {
    text += fmt::format("\n{} more took less time; --json lists all.\n", all.size() - kMostShown);
  }
  return text;
}

Json SummaryJson(const Series& series) {
  const TracedLoop& loop = series.typical();
  Json devices = Json::array();
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    const DevicePart& part = series.losses.devices[i];
    devices.push_back({{"name", loop.devices[i].name},
                       {"items", part.items},
                       {"chunks", part.chunks},
                       {"bytes_up", part.bytes_up},
                       {"bytes_down", part.bytes_down},
                       {"bound", BoundOf(series, i)},
                       {"way", ConfigOf(series, i)},
                       {"time", TimeJson(part.time)}});
  }
  return {{"name", loop.name},
          {"policy", loop.policy},
          {"client", loop.client},
          {"runs", series.runs.size()},
          {"total_s", series.losses.time.total().count()},
          {"median_s", loop.time.count()},
          {"time", TimeJson(series.losses.time)},
          {"devices", devices},
          {"advice", Advise(series)}};
}

std::string SummaryText(const Steps& steps) {
  const auto share = [&](Seconds part) {
    return PercentText(steps.spent.total() > Seconds::zero() ? part / steps.spent.total() : 0);
  };
  std::string text = Printable(fmt::format("A step is {}: {} steps, median {} and {} moved",
                                           fmt::join(steps.loops, ", "), CountText(steps.count),
                                           TimeText(steps.time), detail::BytesText(steps.bytes)));
  text +=
      fmt::format("\n  work {}, start {}, transfers {}, idle {}, tail {}\n",
                  share(steps.spent.work), share(steps.spent.start), share(steps.spent.transfers),
                  share(steps.spent.idle), share(steps.spent.tail));
  for (const std::string& advice : Advise(steps)) text += "  - " + advice + '\n';
  return text;
}

Json SummaryJson(const Steps& steps) {
  return {{"loops", steps.loops},        {"steps", steps.count}, {"median_s", steps.time.count()},
          {"median_bytes", steps.bytes}, {"moved", steps.moved}, {"time", TimeJson(steps.spent)},
          {"advice", Advise(steps)}};
}

}  // namespace clutil::tools
