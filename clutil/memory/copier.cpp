#include "memory/copier.hpp"

#include <algorithm>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// Takes about 50 us, as long as waking a thread does.
constexpr uint64_t kPartBytes = 512 << 10;
// Shorter transfers say more about waking threads than about copying.
constexpr uint64_t kLeastMeasuredBytes = 8 * kPartBytes;

}  // namespace

// Each direction may have half of the cores.
Copier::Copier(const std::atomic<int>& cpu_pieces, size_t cores)
    : cpu_pieces_(cpu_pieces), cores_(cores), threads_(std::max<size_t>(1, cores_ / 2)) {}

// Beside a busy CPU device it is a quarter. Whether that device should yield more is the policy's
// decision, as only it sees the total throughput.
size_t Copier::Allowed() const {
  return cpu_pieces_ > 0 ? std::clamp<size_t>(cores_ / 4, 1, threads_.count()) : threads_.count();
}

void Copier::Run(uint64_t bytes, const std::function<void(uint64_t, uint64_t)>& copy) {
  std::unique_lock lock(mutex_);
  const size_t threads = std::min<size_t>(Allowed(), bytes / kPartBytes);
  lock.unlock();
  if (threads <= 1) return copy(0, bytes);
  pool_->ForEach(DivideRoundingUp(bytes, kPartBytes), threads, [&](size_t part) {
    copy(part * kPartBytes, std::min(kPartBytes, bytes - part * kPartBytes));
  });
}

void Copier::Observe(uint64_t bytes, Seconds copying, Seconds on_link) {
  if (bytes < kLeastMeasuredBytes || copying == Seconds::zero() || on_link == Seconds::zero())
    return;
  const std::scoped_lock lock(mutex_);
  if (Allowed() == threads_.count()) threads_.Observe(bytes, copying, on_link);
}

}  // namespace clutil::detail
