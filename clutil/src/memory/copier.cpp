#include "clutil/src/memory/copier.hpp"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <system_error>

namespace clutil::detail {
namespace {

// Takes about 50 us, as long as waking a thread does.
constexpr uint64_t kPartBytes = 512 << 10;
// Shorter transfers say more about waking threads than about copying.
constexpr uint64_t kLeastMeasuredBytes = 8 * kPartBytes;

// Threads take parts as they come, so one that is slow to wake holds nobody up. It may wake only
// after the copy has ended, so it shares ownership.
struct Job {
  Job(uint64_t total, const std::function<void(uint64_t, uint64_t)>& action)
      : bytes(total), copy(action) {}

  void Work() {
    for (uint64_t at = 0; (at = next.fetch_add(kPartBytes)) < bytes;) {
      const uint64_t count = std::min(kPartBytes, bytes - at);
      copy(at, count);
      const std::scoped_lock lock(mutex);
      done += count;
      if (done == bytes) finished.notify_one();
    }
  }

  const uint64_t bytes;
  const std::function<void(uint64_t, uint64_t)>& copy;
  std::atomic<uint64_t> next = 0;
  std::mutex mutex;
  std::condition_variable finished;
  uint64_t done = 0;
};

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
  if (threads <= 1) {
    lock.unlock();
    return copy(0, bytes);
  }
  const auto job = std::make_shared<Job>(bytes, copy);
  while (assistants_.size() < threads - 1) assistants_.emplace_back();
  try {
    for (size_t i = 0; i < threads - 1; ++i) assistants_[i].Post([job] { job->Work(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  lock.unlock();

  job->Work();
  std::unique_lock waiting(job->mutex);
  job->finished.wait(waiting, [&] { return job->done == bytes; });
}

void Copier::Observe(uint64_t bytes, Seconds copying, Seconds on_link) {
  if (bytes < kLeastMeasuredBytes || copying == Seconds::zero() || on_link == Seconds::zero())
    return;
  const std::scoped_lock lock(mutex_);
  if (Allowed() == threads_.count()) threads_.Observe(bytes, copying, on_link);
}

}  // namespace clutil::detail
