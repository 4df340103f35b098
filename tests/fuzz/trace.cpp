#include <sstream>

#include "clutil/devices/error.hpp"
#include "fuzz/fuzz.hpp"
#include "report/svg.hpp"
#include "trace_report/page.hpp"
#include "trace_report/summary.hpp"

void Fuzz(std::string_view input) {
  namespace tools = clutil::tools;
  try {
    std::istringstream in{std::string(input)};
    const tools::Trace trace = tools::ReadTrace(in);
    const std::vector<tools::Series> all = SeriesOf(trace);
    Require(!SummaryText(all).empty() && !Page("", "", all).empty());
    for (const tools::TracedLoop& loop : trace.loops) Require(!TimelineSvg(loop).empty());
  } catch (const clutil::Error&) {  // NOLINT(bugprone-empty-catch): refused
  }
}
