#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/learning_policy.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// A policy was set up wrongly or broke its contract.
class PolicyError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Stands between a loop and devices that it shares with others.
class AdmissionControl {
 public:
  virtual ~AdmissionControl() = default;

  virtual Seconds LongestChunk() = 0;
  /// Whether the loop may hand the device a chunk now. If so, `Use` follows; if not, the loop's
  /// owner will be told when to try again.
  virtual bool Ask(size_t device) = 0;
  /// With the chunk that the policy chose, or null if it declined.
  virtual void Use(size_t device, const ChunkRecord* chunk) = 0;
  /// The loop has asked for all that it wants at present, and waits for the devices refused.
  virtual void EndRound() = 0;
  /// A chunk from `Use` has ended or come back.
  virtual void Release(const ChunkRecord& chunk) = 0;
  /// All of a device's chunks have been given up.
  virtual void ReleaseAll(size_t device) = 0;
};

/// Whether it promises the same split on every run.
bool HasRepeatableSplit(const Policy& policy);

/// The books of one loop: which indices are free, queued or done. It puts a policy's decisions
/// into effect and checks them, so that every index is handed out once whatever the policy does.
class Scheduler {
 public:
  /// Fills in `loop.free` and `loop.remaining`. Any `admission` outlives the scheduler.
  Scheduler(LoopState loop, std::unique_ptr<Policy> policy, const Recollection& past = {},
            AdmissionControl* admission = nullptr);

  /// Before any chunk: nothing is free until `Free` says so.
  void StartEmpty();
  /// Cuts the next chunk, unless the policy knows how long it takes, to what just fills its device.
  /// Where no other device is at work, only so short a chunk tells a hung device from a slow one.
  void ProbeFirst() { probing_ = true; }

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

  /// Whether a device is offered work.
  void SetUsable(size_t device, bool usable) { loop_.devices.at(device).usable = usable; }
  /// The usable device expected to finish soonest if it ran the whole loop alone.
  size_t FastestDevice() const;

  const LoopState& loop() const { return loop_; }
  /// When `Assign` is next due even if no chunk finishes; `Seconds::max()` for never.
  Seconds wake_time() const { return wake_time_; }
  /// No index is free or queued.
  bool done() const;
  /// The policy's chunks may run elsewhere only if their device fails or hangs.
  bool repeatable_split() const { return HasRepeatableSplit(*policy_); }

  /// The policy's reason for giving a usable device no work, or stopping it early; may be empty.
  std::string WhyUnused(size_t device) const;
  /// The prior brought up to date by this loop, if the policy learns.
  std::optional<LoopModel> Learned() const;
  /// As `LearningPolicy::MostRepeats`. Any other policy has to be asked each time.
  size_t MostRepeats() const {
    return learner_ != nullptr && started_ ? learner_->MostRepeats(loop_) : 0;
  }

 private:
  bool Offer(size_t device, std::vector<ChunkRecord>& chunks);
  Range Legalise(Range wanted) const;
  void CheckProgress() const;

  LoopState loop_;
  std::unique_ptr<Policy> policy_;
  LearningPolicy* learner_;  ///< `policy_`, if it learns.
  const LoopModel* prior_;
  AdmissionControl* admission_;
  bool barred_ = false;  ///< The admission control has refused a device in the last round.
  bool probing_ = false;
  bool started_ = false;  ///< The policy starts at the first `Assign`, to see who was left out.
  Seconds wake_time_ = Seconds::max();
};

/// What a policy would have learned from a loop if its chunks, which it handed out at once, had
/// gone as `timed` says and the loop had ended at `time`. Nothing if it now hands out others.
std::optional<LoopModel> Relearn(LoopState loop, std::unique_ptr<Policy> policy,
                                 const LoopModel* prior, std::span<const ChunkRecord> timed,
                                 Seconds time);

}  // namespace clutil::detail
