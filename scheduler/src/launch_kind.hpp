#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/policy.hpp"

namespace clutil::detail {

/// The kinds of launch that a device has seen. CPU drivers such as PoCL compile a kernel anew for
/// each: with and without an offset, for a small and a large grid, and for a ragged end.
class LaunchKinds {
 public:
  /// Notes a chunk, and says whether it is the first of its kind.
  bool Add(const LoopState& loop, Range range) {
    const bool first = IsNew(loop, range);
    seen_.set(KindOf(loop, range));
    return first;
  }
  bool IsNew(const LoopState& loop, Range range) const { return !seen_[KindOf(loop, range)]; }

 private:
  /// Where PoCL stops specialising for small grids.
  static constexpr uint64_t kLargeGrid = 65535;

  static size_t KindOf(const LoopState& loop, Range range) {
    return (range.begin == 0 ? 1U : 0U) | (range.size() < kLargeGrid ? 2U : 0U) |
           (range.size() % loop.grain == 0 ? 4U : 0U);
  }

  std::bitset<8> seen_;
};

}  // namespace clutil::detail
