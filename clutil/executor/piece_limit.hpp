#pragma once

#include <cstdint>
#include <mutex>

namespace clutil::detail {

/// The bytes that a piece may move, on a device that has less memory free than it says. The limit
/// recovers, in case the shortage was a passing one. Thread-safe.
class PieceLimit {
 public:
  uint64_t bytes() const;
  /// A piece of so many bytes, which could be divided, found no memory. Returns whether pieces are
  /// now smaller than that.
  bool Shrink(uint64_t failed);
  void Succeeded();

 private:
  mutable std::mutex mutex_;
  uint64_t bytes_ = UINT64_MAX;
  uint64_t successes_ = 0;
  uint64_t wanted_ = 8;  // before the limit doubles; enough to have filled the pipeline twice
  bool grown_ = false;
};

}  // namespace clutil::detail
