#include "memory/budget.hpp"

namespace clutil::detail {

Budget::Grant Budget::Admit(MemoryAmount piece) {
  if (piece.device == 0 && piece.pinned == 0) return {};
  std::unique_lock lock(mutex_);
  given_back_.wait(lock, [&] {
    return pieces_ == 0 || (held_ + used_.device + piece.device <= limit_.device &&
                            used_.pinned + piece.pinned <= limit_.pinned);
  });
  used_.device += piece.device;
  used_.pinned += piece.pinned;
  ++pieces_;
  return {this, {piece, true}};
}

Budget::Grant Budget::Hold(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  held_ += bytes;
  return {this, {{bytes, 0}, false}};
}

uint64_t Budget::held() const {
  const std::scoped_lock lock(mutex_);
  return held_;
}

void Budget::GiveBack::operator()(Budget* budget) const {
  const std::scoped_lock lock(budget->mutex_);
  (piece ? budget->used_.device : budget->held_) -= amount.device;
  budget->used_.pinned -= amount.pinned;
  if (piece) --budget->pieces_;
  budget->given_back_.notify_all();
}

}  // namespace clutil::detail
