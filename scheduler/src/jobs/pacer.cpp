#include "scheduler/jobs/pacer.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

/// A job should take this much of its period, which leaves room for noise and for its caller.
constexpr double kAim = 0.7;
/// A late job is a miss and an early one only a luxury, so the weight rises fast and falls slowly.
constexpr double kLargestRise = 2;
constexpr double kLargestFall = 0.95;
/// The weight stays within these multiples of the client's own.
constexpr double kLeastWeight = 1.0 / 16;
constexpr double kMostWeight = 256;
/// So many missed slots are made up for. A longer delay was a pause, and is not.
constexpr double kMostLateSlots = 4;
/// The rate is that of so many completions, and no verdict is given on fewer than half of them.
constexpr size_t kWindow = 16;
/// A rate of this share of the target meets it.
constexpr double kMet = 0.95;

}  // namespace

Seconds Pacer::NextSlot(Seconds now) {
  slot_ = slot_ + period_ < now - kMostLateSlots * period_ ? now : slot_ + period_;
  return std::max(slot_, now);
}

void Pacer::Finished(Seconds started, Seconds now) {
  recent_.push_back({now, now - started});
  if (recent_.size() > kWindow) recent_.pop_front();
  weight_ *= std::clamp((now - started) / (kAim * period_), kLargestFall, kLargestRise);
  weight_ = std::clamp(weight_, kLeastWeight * nominal_, kMostWeight * nominal_);
}

double Pacer::rate() const {
  if (recent_.size() < 2 || recent_.back().at == recent_.front().at) return 0;
  return static_cast<double>(recent_.size() - 1) / (recent_.back().at - recent_.front().at).count();
}

bool Pacer::unreachable() const {
  const auto slow =
      std::ranges::count_if(recent_, [&](const Completion& job) { return job.took > period_; });
  return recent_.size() >= kWindow / 2 && rate() * period_.count() < kMet &&
         2 * slow > std::ssize(recent_);
}

}  // namespace clutil::detail
