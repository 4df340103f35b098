#include "memory/health.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

// A crashed device answers that its context or queue is invalid. Other such codes are about a call.
bool MayBeTheLoopsFault(cl_int status) {
  const bool invalid = status <= CL_INVALID_VALUE && status >= CL_INVALID_PROPERTY &&
                       status != CL_INVALID_CONTEXT && status != CL_INVALID_COMMAND_QUEUE;
  return invalid || status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

}  // namespace

bool IsOutOfMemory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

bool Health::CountFailure(const Error& cause) {
  if (++failures_ < kMostFailuresInARow) return false;
  failures_ = 0;
  Quarantine(cause);
  return true;
}

void Health::Quarantine(const Error& cause) {
  const std::scoped_lock lock(mutex_);
  if (!MayBeTheLoopsFault(cause.status())) quarantined_ = cause.what();
}

void Health::Succeeded() { failures_ = 0; }

void Health::KeepUntilDrained(std::shared_ptr<void> remains, std::shared_future<void> drained,
                              Deadline hung_at) {
  const std::scoped_lock lock(mutex_);
  abandoned_.push_back({std::move(remains), std::move(drained), hung_at});
}

std::string Health::WhyQuarantined() const {
  const std::scoped_lock lock(mutex_);
  return quarantined_;
}

bool Health::Stuck() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(abandoned_, [](const Abandoned& work) {
    return work.drained.wait_for(Seconds::zero()) == std::future_status::ready;
  });
  return !abandoned_.empty();
}

Seconds Health::StuckFor() const {
  const std::scoped_lock lock(mutex_);
  return abandoned_.empty() ? Seconds::zero() : abandoned_.front().since.Now();
}

bool Health::Hung() {
  if (!Stuck()) return false;
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(abandoned_,
                             [](const Abandoned& work) { return work.hung_at <= Clock::now(); });
}

}  // namespace clutil::detail
