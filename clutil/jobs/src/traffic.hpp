#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "clutil/src/executor/errand.hpp"
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/runtime_state.hpp"
#include "scheduler/src/jobs/arbiter.hpp"

namespace clutil::detail {

/// A runtime's `Arbiter`, with the lock and the clock that it lacks. Thread-safe.
class Traffic {
 public:
  /// One running loop's place in it.
  class Pass final : public Gate {
   public:
    Pass(Traffic& traffic, Account& account, Seconds order);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() override;

    void Reorder(Seconds order);
    /// Its device time so far.
    Seconds used() const;

    Seconds LongestChunk() override;
    bool Ask(size_t device) override;
    void Use(size_t device, const ChunkRecord* chunk) override;
    void EndRound() override;
    void Release(const ChunkRecord& chunk) override;
    void ReleaseAll(size_t device) override;

   private:
    Traffic& traffic_;
    Seat seat_;
    std::vector<bool> refused_;  // in this round
  };

  explicit Traffic(const RuntimeState& runtime);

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
  std::map<const Seat*, Bell*> bells_;
};

}  // namespace clutil::detail
