#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "scheduler/range_set.hpp"
#include "scheduler/scheduler.hpp"

namespace clutil::detail {

/// Longer than a busy host keeps a thread waiting, or a driver takes to compile at a launch.
inline constexpr Seconds kDefaultPatience{0.5};

/// A chunk, and the lane that is to run it.
struct Order {
  size_t lane;
  ChunkRecord chunk;
};

/// A lane that has been silent for far longer than its oldest chunk should take.
struct Stall {
  size_t lane;
  Range indices;
  Seconds waited;
  /// Whether an idle device could have run them in that time. A backup is written off only to make
  /// way for one: it may merely be slow, and would otherwise be the last hope.
  bool replaceable = false;
  /// The fastest such device whose lane for backups is still open.
  std::optional<size_t> spare{};
};

/// Which indices of the chunks in flight have taken effect, so that each does so exactly once
/// whatever fails or stalls.
///
/// Chunks run in *lanes*. Lane `d` runs what the policy gives to device `d`. Each device has a
/// second lane for *backups*: copies of another device's stalled chunk, of which the policy knows
/// nothing. The two are *rivals*, and one must be written off before the other takes effect.
class ChunkTracker {
 public:
  /// No lane counts as stalled before it has been silent for `patience`.
  ChunkTracker(Scheduler& scheduler, Seconds patience);

  /// `Scheduler::Assign`, with the chunks entered in their lanes.
  std::vector<Order> Assign(Seconds now);
  /// Some indices of a chunk in this lane take effect.
  void Claim(size_t lane, Range indices, Seconds now);
  /// Ends a chunk of which all indices were claimed.
  void Finish(size_t lane, const ChunkRecord& chunk);
  /// Ends a chunk, and frees the indices that were not claimed and that no rival is running.
  void PutBack(size_t lane, Range chunk);
  /// A lane's silence so far does not count.
  void Excuse(size_t lane, Seconds now) { lanes_[lane].heard = now; }
  /// Gives a lane no more chunks.
  void Close(size_t lane);
  /// Closes a lane, and puts back all its chunks.
  void WriteOff(size_t lane);
  /// Undoes both, for a lane of whose chunks nothing can be told any more.
  void Reopen(size_t lane) { lanes_[lane] = {}; }

  /// Whether any of these indices is free or in flight.
  bool Owes(Range indices) const;
  std::optional<Stall> FindStall(size_t lane, Seconds now) const;
  /// Starts a race against the stalled lane, on its spare.
  Order BackUp(const Stall& stall, Seconds now);

  size_t lanes() const { return lanes_.size(); }
  size_t DeviceOf(size_t lane) const { return lane % paces_.size(); }
  size_t BackupOf(size_t device) const { return paces_.size() + device; }
  bool IsBackup(size_t lane) const { return lane >= paces_.size(); }
  bool busy(size_t lane) const { return !lanes_[lane].chunks.empty(); }
  bool idle() const { return in_flight_ == 0; }
  bool closed(size_t lane) const { return lanes_[lane].closed; }
  bool written_off(size_t lane) const { return lanes_[lane].written_off.has_value(); }
  /// What a lane that was written off may yet run.
  const RangeSet& unclaimed_when_written_off(size_t lane) const {
    return *lanes_[lane].written_off;
  }
  std::optional<size_t> rival(size_t lane) const { return lanes_[lane].rival; }

 private:
  struct Entry {
    ChunkRecord chunk;
    RangeSet unclaimed;
  };
  struct Lane {
    std::vector<Entry> chunks;  // oldest first
    Seconds heard{};
    std::optional<size_t> rival;
    bool closed = false;
    std::optional<RangeSet> written_off;
  };
  struct Pace {
    Seconds busy{};
    uint64_t indices = 0;
  };

  void Enter(const Order& order);
  Entry Withdraw(size_t lane, Range chunk);
  std::optional<Seconds> Expected(size_t device, Range indices) const;
  Seconds Allowance(size_t lane, Range indices) const;
  void FindSpare(Stall& stall) const;

  Scheduler& scheduler_;
  Seconds patience_;
  std::vector<Pace> paces_;  // by device
  std::vector<Lane> lanes_;
  size_t in_flight_ = 0;
};

}  // namespace clutil::detail
