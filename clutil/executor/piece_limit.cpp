#include "executor/piece_limit.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// The size of the smallest pooled buffer, so a smaller piece would take no less.
constexpr uint64_t kLeastBytes = 64 << 10;
// Reaches that from the largest piece in five steps.
constexpr uint64_t kShrinkFactor = 4;

}  // namespace

uint64_t PieceLimit::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

bool PieceLimit::Shrink(uint64_t failed) {
  if (failed <= kLeastBytes) return false;
  const std::scoped_lock lock(mutex_);
  bytes_ = std::min(bytes_, std::max(kLeastBytes, failed / kShrinkFactor));
  successes_ = 0;
  if (std::exchange(grown_, false)) wanted_ = SaturatedProduct(wanted_, kShrinkFactor);
  return true;
}

void PieceLimit::Succeeded() {
  const std::scoped_lock lock(mutex_);
  if (bytes_ == UINT64_MAX || ++successes_ < wanted_) return;
  bytes_ = SaturatedProduct(bytes_, 2);
  successes_ = 0;
  grown_ = true;
}

}  // namespace clutil::detail
