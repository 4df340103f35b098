#include "memory/copy_threads.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

// A thread copies about 10 GB/s, so this is near the middle of what links carry.
constexpr size_t kFirstCount = 3;
// Transfers per decision, so that one descheduled thread decides nothing.
constexpr int kWindow = 4;
// Copying should take at most this share of the link's time, so that the link never waits.
constexpr double kHeadroom = 0.85;
// More threads must gain this much, or it is the memory that is the limit.
constexpr double kWorthwhile = 1.1;
// After a vain trial; the other load on the memory may have changed by then.
constexpr int kRestWindows = 64;

}  // namespace

CopyThreads::CopyThreads(size_t most) : most_(most), count_(std::min(kFirstCount, most)) {}

void CopyThreads::Observe(uint64_t bytes, Seconds copying, Seconds on_link) {
  bytes_ += static_cast<double>(bytes);
  copying_ += copying;
  on_link_ += on_link;
  if (++samples_ % kWindow != 0) return;
  samples_ = 0;
  const double rate = std::exchange(bytes_, 0) / copying_.count();
  const double load = std::exchange(copying_, {}) / std::exchange(on_link_, {});
  const size_t before = std::exchange(count_before_, 0);
  const auto threads = static_cast<double>(count_);

  if (before != 0 && rate < kWorthwhile * rate_before_) {
    count_ = before;
    rest_ = kRestWindows;
  } else if (load * threads < kHeadroom * (threads - 1)) {
    --count_;
  } else if (rest_ > 0) {
    --rest_;
  } else if (load > kHeadroom && count_ < most_) {
    count_before_ = count_;
    rate_before_ = rate;
    count_ = std::min(most_, count_ + (count_ + 1) / 2);
  }
}

}  // namespace clutil::detail
