#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/chunk_tracker.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/scheduler.hpp"

namespace clutil::detail {

/// How often to look for stalls.
constexpr Seconds WatchInterval(Seconds patience) {
  return std::clamp(patience / 8, Seconds(1e-3), Seconds(1));
}

/// Where no backup can run, silence counts only after this many times the patience: longer than a
/// driver takes to compile for a new launch size, which is no failure.
inline constexpr double kPatienceWhenHelpless = 10;

constexpr Seconds LongestSilence(Seconds patience) {
  return std::min(kPatienceWhenHelpless * patience, Seconds::max());
}

/// What giving a device up would lose, beside the time of its chunks in flight.
struct DataAtRisk {
  bool outputs = false;        ///< The results of its finished chunks, which come home at the end.
  bool irreplaceable = false;  ///< Something that no other device could work out again.
  bool replayable = false;  ///< Data that its chunks update in place, and that can be made again.
};

/// Carries out a `LoopController`'s commands: on real devices, on ranks, or in virtual time.
class LoopDriver {
 public:
  virtual ~LoopDriver() = default;

  /// Starts a chunk. Returns false if it has already told the controller that it could not.
  virtual bool Run(const Order& order) = 0;
  /// Stops waiting for a lane, of whose chunks nothing more will be told. False if it cannot.
  virtual bool GiveUp(size_t lane) = 0;
  /// Whether a lane's device can touch the caller's memory, so that it must be waited for.
  virtual bool Exposed(size_t lane) const = 0;
  virtual DataAtRisk AtRiskOn(size_t /*device*/) const { return {}; }
  /// Whether a device is out only for its silence, so that it is a *straggler*. While the loop is
  /// `short_handed`, the driver has a straggler `Rejoin` once it answers, or else stops the loop.
  virtual bool MayRejoin(size_t /*device*/) const { return false; }
  /// Whether data that any lane may be waiting for is overdue, so that none is to blame for
  /// silence.
  virtual bool DataOverdue() const { return false; }
  /// Says, once for each lane, that it has stalled and what is done about it.
  virtual void NoteStall(size_t /*device*/, Range /*indices*/, const std::string& /*what*/) {}
};

/// How a loop is to be run, beside what its policy sees.
struct LoopRules {
  Recollection past{};
  AdmissionControl* admission = nullptr;  ///< It outlives the loop.
  Seconds patience = kDefaultPatience;    ///< No lane has stalled that was silent for less.
  Seconds deadline = Seconds::max();
  bool work_arrives = false;     ///< No index is free before `AddWork` says so.
  std::string why_one_device{};  ///< Unless empty, only one device runs, for this reason.
  /// By device, those that join in only if another fails. The one device is the fastest of the
  /// rest.
  std::vector<bool> reserves{};
  /// By device, those that are not usable, but are tried when the last of the others fails or
  /// stalls.
  std::vector<bool> last_resorts{};
};

/// What a failed command has left of a chunk.
struct ChunkFault {
  RangeSet uncertain{};       ///< These indices may have taken effect, or some of it.
  bool ruined = false;        ///< The device's copy of the outputs is partly written.
  std::string why_dropped{};  ///< Unless empty, the device is to get no more chunks.
};

/// The state machine of one loop. It is told what has happened, and has its driver start chunks and
/// give up lanes, so that every index takes effect exactly once or is named as uncertain. It has no
/// threads and no clock, and its calls must not overlap. docs/failures.md has its rules.
class LoopController {
 public:
  LoopController(LoopState loop, std::unique_ptr<Policy> policy, LoopRules rules,
                 LoopDriver& driver);
  LoopController(const LoopController&) = delete;
  LoopController& operator=(const LoopController&) = delete;

  // Time has passed.

  /// Hands out all chunks that the policy will give. It is due after any other event, and at
  /// `dispatch_time`. Throws `PolicyError`, and what the policy throws.
  void Dispatch(Seconds now);
  /// Deals with stalls and the deadline. It is due at `watch_time`. A lane that has been silent for
  /// `longest_silence` is given up even if no other device of this loop can stand in.
  void Watch(Seconds now, Seconds longest_silence = Seconds::max());

  // A chunk has come further. All three are ignored for a lane that was given up.

  /// Some of its indices are about to take effect. Returns false if they must not, as the lane is
  /// given up.
  bool Claim(size_t lane, Range indices, Seconds now);
  /// All of them have. Throws what the policy throws.
  void Finish(size_t lane, const ChunkRecord& chunk);
  /// It has ended early, because of a fault or because it was no longer wanted.
  void PutBack(size_t lane, const ChunkRecord& chunk, const std::optional<ChunkFault>& fault);

  // The loop has changed.

  void AddWork(Range indices) { scheduler_.Free(indices); }
  /// These indices were claimed, but their results are lost.
  void Redo(Range indices);
  /// These may have taken effect in part, so the loop cannot finish.
  void Doubt(Range indices);
  /// A device has gone, with its chunks in flight.
  void Lose(size_t device, std::string reason);
  /// A straggler has finished all that was given up, and takes chunks again.
  void Rejoin(size_t device, Seconds now);
  /// No further chunk is to start.
  void Stop() { stopping_ = true; }
  /// The same until `Resume`, so that the driver can mend lost data once the loop is `idle`. A loop
  /// also pauses by itself, when it gives up a device that was updating data in place.
  void Pause() { paused_ = true; }
  void Resume() { paused_ = false; }

  Seconds dispatch_time() const { return dispatching() ? scheduler_.wake_time() : Seconds::max(); }
  Seconds watch_time() const { return watch_time_; }
  bool stopping() const { return stopping_; }
  /// It is stopping or paused.
  bool halted() const { return stopping_ || paused_; }
  /// No chunk is in flight.
  bool idle() const { return tracker_.idle(); }
  /// Whether chunks of this lane that have not started should still do so.
  bool Wants(size_t lane) const { return !halted() && !tracker_.closed(lane); }
  /// Whether it could run the loop and has not been dropped, even if it is not being used.
  bool able(size_t device) const { return devices_[device].status < Status::kStraggler; }
  size_t able_devices() const;
  bool straggles(size_t device) const { return devices_[device].status == Status::kStraggler; }
  /// Whether only a straggler could help: no device is able, or all that are have long been silent.
  bool short_handed() const;
  /// Whether no other device could take over from one that hangs.
  bool alone() const;
  /// A device has been dropped with results that had not come home.
  bool outputs_lost() const { return outputs_lost_; }
  const RangeSet& uncertain() const { return uncertain_; }
  uint64_t indices_done() const { return indices_done_; }
  /// Why it has taken a device out of the loop; empty if it has not.
  const std::string& WhyLeftOut(size_t device) const { return devices_[device].why; }

  const LoopState& loop() const { return scheduler_.loop(); }
  const Scheduler& scheduler() const { return scheduler_; }
  const ChunkTracker& tracker() const { return tracker_; }

 private:
  enum class Status : uint8_t {
    kWorking,
    kReserve,    // it works if another is in trouble
    kExcluded,   // the loop is confined to another
    kStraggler,  // this and the next are not able
    kDropped,
  };
  struct Device {
    Status status = Status::kDropped;
    std::string why{};
    bool has_results = false;
  };

  size_t Count(Status status) const;
  bool dispatching() const { return !halted() && able_devices() > 0; }
  void SetStatus(size_t device, Status status, std::string why = {});
  void CallUp(size_t device);
  void CallUpReserves();
  void CallUpLastResorts();
  void Regroup();
  void ConfineToFastest();
  void ConfineTo(size_t device, const std::string& reason);
  void Drop(size_t device, std::string reason);
  bool IsAlarming(const Stall& stall) const {
    return stall.waited > LongestSilence(rules_.patience);
  }
  bool AllAreSilent(Seconds now) const;
  void HandleStall(const Stall& stall, Seconds now, Seconds longest_silence);
  bool AnotherIsIdle(size_t device) const;
  bool ShouldGiveUp(const Stall& stall, const DataAtRisk& at_risk, Seconds now) const;
  bool GiveUp(size_t lane, const char* reason);
  void Release(size_t lane, const ChunkRecord& chunk) const;

  const LoopRules rules_;
  LoopDriver& driver_;
  Scheduler scheduler_;
  ChunkTracker tracker_;
  std::vector<Device> devices_;
  std::vector<bool> last_resorts_;  // that have not been called up
  std::vector<bool> stall_noted_;   // by lane
  RangeSet uncertain_;
  uint64_t indices_done_ = 0;
  Seconds watch_time_{};
  Seconds excused_until_{};  // before which nothing is done about a stall
  bool confined_ = false;
  bool all_silent_ = false;  // at the last `Watch`
  bool outputs_lost_ = false;
  bool stopping_ = false;
  bool paused_ = false;
};

}  // namespace clutil::detail
