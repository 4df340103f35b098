#pragma once

#include "executor/loop_plan.hpp"
#include "executor/transaction.hpp"
#include "launch/launch.hpp"

namespace clutil::detail {

/// Decides whether a loop returns while the interiors of its shares are still running, so that the
/// next can start before it has ended. The host cannot tell if the loop touches only `Array`s on
/// devices with memory of their own, and could be replayed. Such a loop is not measured, so one in
/// every few waits.
class RunAhead {
 public:
  RunAhead(const Launch& launch, const RuntimeState& runtime)
      : launch_(launch), runtime_(runtime) {}

  /// Whether the call is of a kind that may.
  void Consider(const LoopPlan& plan, Protection protection);
  /// Decides. Otherwise it gives earlier loops a moment to end, so that this one can be measured.
  void Decide(const LoopState& loop, Recollection& past);
  bool allowed() const { return allowed_; }
  bool active() const { return active_; }
  /// Takes the report of the finished loop.
  void Collect(const Report& report, Step::Loop& own) const;

 private:
  bool Gains(const LoopState& loop, const Recollection& past) const;
  void AwaitTails() const;

  const Launch& launch_;
  const RuntimeState& runtime_;
  const LoopModel* prior_ = nullptr;
  bool allowed_ = false;
  bool active_ = false;
};

}  // namespace clutil::detail
