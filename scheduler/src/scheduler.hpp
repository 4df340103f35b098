#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/learning_policy.hpp"
#include "scheduler/src/model.hpp"

namespace clutil::detail {

/// A policy was set up wrongly or broke its contract.
class PolicyError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Stands between a loop and devices that it shares with others.
class Turnstile {
 public:
  virtual ~Turnstile() = default;

  virtual Seconds LongestChunk() = 0;
  /// Whether the loop may hand the device a chunk now. If so, `Use` follows; if not, the loop's
  /// owner will be told when to try again.
  virtual bool Ask(size_t device) = 0;
  /// With the chunk that the policy chose, or null if it declined.
  virtual void Use(size_t device, const ChunkRecord* chunk) = 0;
};

/// Whether it promises the same split on every run.
bool HasRepeatableSplit(const Policy& policy);

/// The books of one loop: which indices are free, queued or done. It puts a policy's decisions
/// into effect and checks them, so that every index is handed out once whatever the policy does.
/// The executor and the simulator drive it through a `Ledger`.
class Scheduler {
 public:
  /// Fills in `loop.free` and `loop.remaining`. `prior` is what earlier loops learned, if anything;
  /// it outlives the scheduler, as does any `turnstile`.
  Scheduler(LoopState loop, std::unique_ptr<Policy> policy, const LoopModel* prior = nullptr,
            Turnstile* turnstile = nullptr);

  /// Before any chunk: only these regions are free, until `Free` adds others.
  void Restrict(const std::vector<Range>& regions);

  /// Offers work to every usable device that has room, in turns, until all decline. Returns the new
  /// chunks, as yet without measurements. Throws `PolicyError` if the loop can never finish.
  std::vector<ChunkRecord> Assign(Seconds now);
  /// Takes a chunk from `Assign` back with its measurements.
  void Finish(const ChunkRecord& chunk);
  /// Frees the indices of a chunk from `Assign` that took no effect.
  void PutBack(const ChunkRecord& chunk);
  /// The two halves of `PutBack`, for a chunk that took effect in part or is run elsewhere.
  void Withdraw(const ChunkRecord& chunk);
  void Free(Range indices);

  /// Stops offering work to a device.
  void LeaveOut(size_t device);
  void Readmit(size_t device) { loop_.devices.at(device).usable = true; }
  /// The usable device expected to finish soonest if it ran the whole loop alone.
  size_t FastestDevice() const;

  const LoopState& loop() const { return loop_; }
  /// When `Assign` is next due even if no chunk finishes; `Seconds::max()` for never.
  Seconds wake_time() const { return wake_time_; }
  /// No index is free or queued.
  bool done() const;
  /// The policy's chunks may run elsewhere only if their device fails.
  bool repeatable_split() const { return HasRepeatableSplit(*policy_); }

  /// The policy's reason for giving a usable device no work, or stopping it early; may be empty.
  std::string WhyUnused(size_t device) const;
  /// The prior brought up to date by this loop, if the policy learns.
  std::optional<LoopModel> Learned() const;

 private:
  bool Offer(size_t device, std::vector<ChunkRecord>& chunks);
  Range Legalise(Range wanted) const;
  void CheckProgress() const;

  LoopState loop_;
  std::unique_ptr<Policy> policy_;
  LearningPolicy* learner_;  ///< `policy_`, if it learns.
  const LoopModel* prior_;
  Turnstile* turnstile_;
  bool barred_ = false;   ///< The turnstile has refused a device in the last round.
  bool started_ = false;  ///< The policy starts at the first `Assign`, to see who was left out.
  Seconds wake_time_ = Seconds::max();
};

}  // namespace clutil::detail
