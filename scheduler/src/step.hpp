#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// What a share of one loop takes on one device, if it is sent at once.
struct ShareCost {
  Seconds fixed{};   ///< Whatever its size.
  Seconds whole{};   ///< For all of the loop; 0 if the device takes no part.
  Seconds kernel{};  ///< The kernel's part of that.
  Seconds least{};   ///< No launch is shorter.
  Seconds moving{};  ///< To bring all of the loop's `Array` data over its link.

  bool able() const { return whole > Seconds::zero(); }
  /// For that fraction of the loop.
  Seconds Of(double part) const {
    return fixed + whole * part + std::max(least - kernel * part, Seconds{});
  }
};

/// The loops that have lately taken turns on some `Array`s, as the kernels of a time step do. They
/// had better keep one split.
class Step {
 public:
  struct Loop {
    size_t id = 0;
    double calls = 0;                ///< Lately; older ones count for less.
    std::vector<ShareCost> costs{};  ///< By device; empty until a policy has filled them in.
    int ahead =
        0;  ///< Calls in a row that have run ahead; if negative, those that are still to wait.
  };

  /// Counts a call, and makes its loop the current one.
  void Enter(size_t id) {
    for (Loop& loop : loops_) loop.calls *= kFading;
    std::erase_if(loops_, [](const Loop& loop) { return loop.calls < kForgotten; });
    if (std::ranges::count(loops_, id, &Loop::id) == 0) loops_.push_back({id});
    std::swap(*std::ranges::find(loops_, id, &Loop::id), loops_.back());
    ++loops_.back().calls;
  }

  Loop& current() { return loops_.back(); }
  const std::vector<Loop>& loops() const { return loops_; }

 private:
  // A loop is remembered for 44 calls, which is longer than the steps of most solvers.
  static constexpr double kFading = 1 - 1.0 / 32;
  static constexpr double kForgotten = 0.25;

  std::vector<Loop> loops_;
};

}  // namespace clutil::detail
