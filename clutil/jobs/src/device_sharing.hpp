#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "executor/loop_context.hpp"
#include "executor/runtime_state.hpp"
#include "scheduler/jobs/arbiter.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

/// A runtime's `Arbiter`, with the lock and the clock that it lacks. Thread-safe.
class DeviceSharing {
 public:
  /// One running loop's place in it.
  class Member final : public AdmissionControl {
   public:
    Member(DeviceSharing& sharing, Account& account, Seconds order);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() override;

    void Reorder(Seconds order);
    /// Its device time so far.
    Seconds used() const;
    /// Notified when the loop should ask again.
    WakeEvent& wake_event() { return wake_event_; }

    Seconds LongestChunk() override;
    bool Ask(size_t device) override;
    void Use(size_t device, const ChunkRecord* chunk) override;
    void EndRound() override;
    void Release(const ChunkRecord& chunk) override;
    void ReleaseAll(size_t device) override;

   private:
    DeviceSharing& sharing_;
    Flow flow_;
    std::vector<bool> refused_;  // in this round
    WakeEvent wake_event_;
  };

  explicit DeviceSharing(const RuntimeState& runtime);

  Seconds Now() const { return stopwatch_.Now(); }
  Clock::time_point Moment(Seconds time) const { return stopwatch_.Moment(time); }

  void Open(Account& account);
  void Close(Account& account);
  void SetWeight(Account& account, double weight);
  Seconds UsedBy(const Account& account) const;

 private:
  void WakeWhoIsDue();

  Stopwatch stopwatch_;
  size_t devices_;
  mutable std::mutex mutex_;
  Arbiter arbiter_;
  std::map<const Flow*, WakeEvent*> wake_events_;
};

}  // namespace clutil::detail
