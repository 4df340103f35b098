#include "clutil/src/executor/health.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

// One failure may be a passing one, and a retry costs little. A third is a habit.
constexpr int kMostStrikes = 3;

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

bool Health::Strike(const Error& cause) {
  if (++strikes_ < kMostStrikes) return false;
  strikes_ = 0;
  const std::scoped_lock lock(mutex_);
  if (!MayBeTheLoopsFault(cause.status())) quarantined_ = cause.what();
  return true;
}

void Health::Succeeded() { strikes_ = 0; }

void Health::Shelter(std::shared_ptr<void> remains, std::shared_future<void> drained) {
  const std::scoped_lock lock(mutex_);
  sheltered_.push_back({std::move(remains), std::move(drained)});
}

std::string Health::WhyQuarantined() const {
  const std::scoped_lock lock(mutex_);
  return quarantined_;
}

bool Health::Stuck() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(sheltered_, [](const Sheltered& work) {
    return work.drained.wait_for(Seconds::zero()) == std::future_status::ready;
  });
  return !sheltered_.empty();
}

bool Health::AwaitAnswer(Seconds limit) {
  std::vector<std::shared_future<void>> pending;
  {
    const std::scoped_lock lock(mutex_);
    pending.resize(sheltered_.size());
    std::ranges::transform(sheltered_, pending.begin(), &Sheltered::drained);
  }
  return std::ranges::all_of(pending, [&](const std::shared_future<void>& drained) {
    return drained.wait_for(limit) == std::future_status::ready;
  });
}

}  // namespace clutil::detail
