#include "trace_report/page.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <set>

#include "page_files.hpp"
#include "trace_report/summary.hpp"

namespace clutil::tools {
namespace {

/// The page draws this many runs of each of this many series. Its sums count all runs.
constexpr size_t kMostRuns = 40;
constexpr size_t kMostSeries = 200;
/// And this many of the first tasks of jobs.
constexpr size_t kMostTasks = 5000;

int64_t Nanoseconds(Seconds time) { return std::llround(std::min(time.count(), 9e9) * 1e9); }

// Each chunk is a list, in the order that page.js names.
Json RunJson(const TracedLoop& loop, size_t position) {
  Json chunks = Json::array();
  for (const ChunkRecord& chunk : loop.chunks) {
    Json& row = chunks.emplace_back(Json::array(
        {chunk.device, chunk.range.begin, chunk.range.end, chunk.bytes_up, chunk.bytes_down}));
    for (const Seconds time : {chunk.predicted, chunk.kernel.busy})
      row.push_back(Nanoseconds(time));
    for (const Stage& stage : {chunk.upload, chunk.kernel, chunk.download}) {
      row.push_back(Nanoseconds(stage.begin));
      row.push_back(Nanoseconds(stage.end));
    }
  }
  Json models = Json::array();
  for (const TracedDevice& device : loop.devices) {
    models.push_back({{"item_s", device.item.count()}, {"shape", device.shape}});
  }
  return {{"position", position},
          {"time_s", loop.time.count()},
          {"begin", loop.range.begin},
          {"end", loop.range.end},
          {"items_per_index", loop.items_per_index},
          {"models", models},
          {"chunks", std::move(chunks)}};
}

Json SeriesJson(const Series& series) {
  std::set<size_t> drawn{series.median, series.slowest};
  for (size_t i = 0; i < kMostRuns; ++i) {
    drawn.insert(i * (series.runs.size() - 1) / (kMostRuns - 1));
  }
  Json json = SummaryJson(series);
  json["median"] = series.median;
  json["slowest"] = series.slowest;
  for (const size_t run : drawn) json["drawn"].push_back(RunJson(*series.runs[run], run));
  return json;
}

Json TasksJson(std::span<const Series> all) {
  std::vector<const TracedLoop*> tasks;
  for (const Series& series : all) {
    if (!series.typical().client.empty())
      tasks.insert(tasks.end(), series.runs.begin(), series.runs.end());
  }
  std::ranges::sort(tasks, {}, &TracedLoop::start);
  tasks.resize(std::min(tasks.size(), kMostTasks));
  Json list = Json::array();
  for (const TracedLoop* task : tasks) {
    list.push_back({{"id", task->id},
                    {"name", task->name},
                    {"client", task->client},
                    {"after", task->after},
                    {"begin", task->start.count()},
                    {"end", (task->start + task->time).count()}});
  }
  return list;
}

}  // namespace

std::string Page(const std::string& title, const std::string& notice, std::span<const Series> all) {
  Json data{{"title", title}, {"notice", notice}, {"count", all.size()}, {"series", Json::array()}};
  for (const Series& series : all.first(std::min(all.size(), kMostSeries))) {
    data["series"].push_back(SeriesJson(series));
  }
  data["tasks"] = TasksJson(all);
  std::string page(page_files::kPageHtml.text());
  boost::replace_first(page, "@STYLE@", page_files::kPageCss.text());
  boost::replace_first(page, "@CHARTS@", page_files::kChartsJs.text());
  boost::replace_first(page, "@SCRIPT@", page_files::kPageJs.text());
  // Last, so that no name is taken for a marker; and with no '<', so that none ends the element.
  boost::replace_first(page, "@DATA@", boost::replace_all_copy(JsonText(data, -1), "<", "\\u003c"));
  return page;
}

}  // namespace clutil::tools
