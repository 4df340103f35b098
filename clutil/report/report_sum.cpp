#include "report/report_sum.hpp"

#include <algorithm>

#include "report/failure_log.hpp"

namespace clutil::detail {
namespace {

// Different ones. Loops that are summed are alike, and have few.
constexpr size_t kMostNotes = 32;

void AddToSum(const DeviceReport& loop, DeviceReport& sum) {
  sum.name = loop.name;
  if (loop.chunks > 0 || sum.chunks == 0) {
    sum.left_out = loop.left_out;
    sum.bound = loop.bound;
    sum.variant = loop.variant;
    sum.tuning = loop.tuning;
  }
  sum.items += loop.items;
  sum.chunks += loop.chunks;
  sum.busy += loop.busy;
  sum.bytes_up += loop.bytes_up;
  sum.bytes_down += loop.bytes_down;
}

}  // namespace

void AddToSum(const Report& loop, Report& sum) {
  if (loop.devices.empty()) return;
  sum.policy = loop.policy;
  sum.seconds += loop.seconds;
  sum.devices.resize(std::max(sum.devices.size(), loop.devices.size()));
  for (size_t i = 0; i < loop.devices.size(); ++i) AddToSum(loop.devices[i], sum.devices[i]);
  for (const Failure& failure : loop.failures) {
    if (std::ranges::count(sum.failures, failure.device, &Failure::device) < kMostFailures)
      sum.failures.push_back(failure);
  }
  for (const std::string& note : loop.notes) {
    if (sum.notes.size() < kMostNotes && std::ranges::count(sum.notes, note) == 0)
      sum.notes.push_back(note);
  }
  if (sum.arrays.empty()) sum.arrays = loop.arrays;
}

}  // namespace clutil::detail
