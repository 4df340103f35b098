#include "report/failure_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/readable.hpp"

namespace clutil::detail {

void FailureLog::Note(size_t device, Range indices, const Error& what) {
  if (what.status() != CL_SUCCESS) status_ = what.status();
  if (std::ranges::count(report_.failures, device, &Failure::device) == kMostFailures) return;
  report_.failures.push_back({device, indices, what.status(), what.what()});
}

void FailureLog::ThrowUnlessFinished(const RangeSet& uncertain, bool cancelled, Seconds deadline,
                                     std::string_view otherwise) const {
  if (!uncertain.empty())
    Throw(uncertain, "a device failed or was given up, and what it had done cannot be done again");
  if (report_.unfinished.empty() || cancelled) return;
  if (report_.seconds >= deadline)
    Throw(uncertain, fmt::format("its deadline of {} s passed", deadline.count()));
  Throw(uncertain, otherwise);
}

void FailureLog::Throw(const RangeSet& uncertain, std::string_view reason) const {
  Report report = report_;
  report.unfinished = Difference(report.unfinished, uncertain);

  std::string message = fmt::format("{} did not finish: {}", report.name, reason);
  for (size_t i = 0; i < report.devices.size(); ++i) {
    const DeviceReport& device = report.devices[i];
    const auto last = std::find_if(report.failures.rbegin(), report.failures.rend(),
                                   [&](const Failure& failure) { return failure.device == i; });
    const std::string& what = last != report.failures.rend() ? last->what : device.left_out;
    if (!what.empty()) message += fmt::format("\n  {}: {}", device.name, what);
  }
  if (!uncertain.empty()) {
    message += fmt::format("\nIndices that may have run in part: {}", ListRanges(uncertain));
  }
  if (!report.unfinished.empty()) {
    message += fmt::format("\nIndices that did not run: {}", ListRanges(report.unfinished));
  }
  throw LoopError(Error(message, status_), std::move(report), uncertain);
}

}  // namespace clutil::detail
