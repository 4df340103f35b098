#include "clutil/src/executor/setbacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clutil/src/range_list.hpp"
#include "clutil/src/range_set.hpp"

namespace clutil::detail {

void Setbacks::Note(size_t device, Range indices, const Error& what) {
  if (what.status() != CL_SUCCESS) status_ = what.status();
  if (std::ranges::count(report_.failures, device, &Failure::device) == kMostFailures) return;
  report_.failures.push_back({device, indices, what.status(), what.what()});
}

void Setbacks::ThrowUnlessFinished(bool cancelled, Seconds deadline) const {
  if (in_doubt())
    Throw("a device failed or was given up, and what it had done cannot be done again");
  if (report_.unfinished.empty() || cancelled) return;
  if (report_.seconds >= deadline)
    Throw(fmt::format("its deadline of {} s passed", deadline.count()));
  Throw("no device is left");
}

void Setbacks::Throw(std::string_view reason) const {
  RangeSet doubted;
  RangeSet undone;
  for (const Range range : uncertain_) doubted.add(range);
  for (const Range range : report_.unfinished) undone.add(range);
  undone -= doubted;
  Report report = report_;
  report.unfinished.assign(undone.begin(), undone.end());
  std::vector<Range> uncertain(doubted.begin(), doubted.end());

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
  if (!undone.empty()) {
    message += fmt::format("\nIndices that did not run: {}", ListRanges(report.unfinished));
  }
  throw LoopError(Error(message, status_), std::move(report), std::move(uncertain));
}

}  // namespace clutil::detail
