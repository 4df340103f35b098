#include "clutil/src/claims.hpp"

#include <mutex>

#include "clutil/src/range_set.hpp"

namespace clutil::detail {

struct Claims::State {
  std::mutex mutex;
  RangeSet claimed;

  bool IsFree(Range range) const { return range.empty() || claimed.find(range) == claimed.end(); }
};

Claims::Claims() : state_(std::make_unique<State>()) {}

Claims::~Claims() = default;

bool Claims::IsFree(Range range) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->IsFree(range);
}

bool Claims::TryClaim(Range range) {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->IsFree(range)) return false;
  state_->claimed.add(range);
  return true;
}

void Claims::Release(Range range) {
  const std::scoped_lock lock(state_->mutex);
  state_->claimed.subtract(range);
}

}  // namespace clutil::detail
