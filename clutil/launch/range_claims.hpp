#pragma once

#include <mutex>

#include "scheduler/range_set.hpp"

namespace clutil::detail {

/// Ranges of which no two may overlap. Thread-safe.
class RangeClaims {
 public:
  bool IsFree(Range range) const {
    const std::scoped_lock lock(mutex_);
    return FirstOverlap(claimed_, range).empty();
  }

  /// Takes the range if all of it is free.
  bool TryClaim(Range range) {
    const std::scoped_lock lock(mutex_);
    if (!FirstOverlap(claimed_, range).empty()) return false;
    Insert(claimed_, range);
    return true;
  }

  void Release(Range range) {
    const std::scoped_lock lock(mutex_);
    Remove(claimed_, range);
  }

 private:
  mutable std::mutex mutex_;
  RangeSet claimed_;
};

}  // namespace clutil::detail
