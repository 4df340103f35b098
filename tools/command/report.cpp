#include <fmt/core.h>

#include "clutil/devices/error.hpp"
#include "command/commands.hpp"
#include "command/files.hpp"
#include "report/svg.hpp"
#include "text/terminal.hpp"
#include "trace_report/page.hpp"
#include "trace_report/summary.hpp"

namespace clutil::tools {
namespace {

Trace ReadChosenLoops(const ReportOptions& options) {
  const ProgressLine progress;
  Trace trace = ReadTraceFile(
      options.trace, [&](double share) { progress.Show("Reading: " + PercentText(share)); });
  if (options.loop.empty()) return trace;
  std::erase_if(trace.loops, [&](const TracedLoop& loop) { return loop.name != options.loop; });
  if (!trace.loops.empty()) return trace;
  throw Error(fmt::format(R"("{}" has no loop named "{}")", options.trace, options.loop));
}

}  // namespace

void ReportOn(const ReportOptions& options) {
  if (!options.page.empty() && options.page == options.svg)
    throw Error("-o and --svg name the same file");
  const Trace trace = ReadChosenLoops(options);
  const std::vector<Series> all = SeriesOf(trace);
  const std::string notice = trace.cut ? "The trace stopped before its program did." : "";
  if (!options.page.empty()) {
    const std::string title = std::filesystem::path(options.trace).filename();
    WriteResult(options.page, Page(title, notice, all), options.trace);
  }
  if (!options.svg.empty()) {
    if (all.empty()) throw Error(fmt::format("\"{}\" has no loop to draw", options.trace));
    WriteResult(options.svg, TimelineSvg(all.front().typical()), options.trace);
  }
  const std::optional<Steps> steps = StepsOf(trace);
  if (!options.json) {
    if (steps) fmt::print("{}\n", SummaryText(*steps));
    fmt::print("{}{}", SummaryText(all), trace.cut ? notice + '\n' : "");
    return;
  }
  Json loops = Json::array();
  for (const Series& series : all) loops.push_back(SummaryJson(series));
  Json json{{"complete", !trace.cut}, {"loops", loops}};
  if (steps) json["step"] = SummaryJson(*steps);
  fmt::print("{}", JsonText(json));
}

}  // namespace clutil::tools
