#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "clutil/loop.hpp"
#include "executor/repeater.hpp"

namespace clutil::detail {

/// A call of `ParallelFor` that may come again, with its validated launch. A short one that works
/// in place then goes through a `Repeater`, and only now and then through its policy.
class RecentCall {
 public:
  /// Whether a call is so plain that its loop and its arguments say all there is to it.
  static bool CanRecur(const LoopSettings& loop, const LogicalKernel& kernel,
                       std::span<const Argument> arguments);

  RecentCall(const LoopSettings& loop, const LogicalKernel& kernel)
      : loop_(loop), kernel_(&kernel) {}

  /// Whether a call differs from this one at most in scalars that leave its footprint as it is.
  bool Matches(const LoopSettings& loop, const LogicalKernel& kernel,
               std::span<const Argument> arguments) const;
  /// For a call that matches: the launch, unless it has other scalars.
  std::shared_ptr<const Launch> LaunchFor(std::span<const Argument> arguments) const;
  /// Runs a call that matches as the last was run. Returns nothing if it is left to `Execute`.
  std::optional<Report> Repeat(std::span<const Argument> arguments, const Stopwatch& stopwatch);
  /// Has `run` execute a launch, and prepares to repeat that.
  Report Execute(std::shared_ptr<const Launch> launch, RuntimeState& runtime,
                 const std::function<Report(LoopContext)>& run);

 private:
  LoopSettings loop_;
  const LogicalKernel* kernel_;  // which the launch keeps alive
  std::shared_ptr<const Launch> launch_;
  std::optional<Repeater> repeater_;
  Repeats repeats_;
  size_t executions_ = 0;
  size_t repeats_left_ = 0;
};

/// A runtime's latest calls. Each is with one thread at a time. Thread-safe.
class RecentCalls {
 public:
  /// The one that matches, or a new one.
  std::unique_ptr<RecentCall> Take(const LoopSettings& loop, const LogicalKernel& kernel,
                                   std::span<const Argument> arguments);
  /// Only for one that has been executed.
  void Keep(std::unique_ptr<RecentCall> call);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<RecentCall>> calls_;  // oldest first
};

}  // namespace clutil::detail
