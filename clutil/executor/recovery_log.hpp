#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "executor/replay.hpp"

namespace clutil::detail {

/// Lets a runtime's `Array`s outlive its devices, after the lineage of Spark (Zaharia et al.,
/// 2012).
///
/// Each byte of an `Array` is either *unlogged*, and then current on the host, or is what running
/// the log on arrays of zeros would give. A *checkpoint* brings an array home and makes all its
/// bytes unlogged, so that the entries behind them can be dropped. Thread-safe.
class RecoveryLog {
 public:
  explicit RecoveryLog(RuntimeState& runtime) : runtime_(runtime) {}

  /// False where no device keeps anything, or the user has turned it off.
  bool enabled() const;
  std::shared_ptr<ResidentArray> NewArray(uint64_t bytes);
  /// Makes bytes current on the host, for it to read, change or replace. Throws `DataLost`,
  /// but gives zeros to change where the loss has been reported before.
  void Lend(ResidentArray& array, Range bytes, ArrayArgument::Mode mode);

  /// Some indices of a launch are about to write `Array`s. If they have an entry of so much
  /// `memory`, and there is room, it logs what they start from and returns true.
  bool Begin(const Launch& launch, Range indices, std::optional<uint64_t> memory,
             Deadline deadline);
  /// They have ended, and `entry` is null unless they were logged and took effect.
  void End(const Launch& launch, Range indices, bool logged, std::shared_ptr<const LogEntry> entry);
  /// Brings all bytes home that no running loop is writing, and works out those that are lost.
  /// Returns whether that mends `loss`. The caller may be a `writer` between `Begin` and `End` with
  /// no chunk in flight, of which `so_far` has taken effect.
  bool Recover(const DataLost& loss, Deadline deadline, const Launch* writer = nullptr,
               const std::shared_ptr<const LogEntry>& so_far = nullptr);

  uint64_t memory() const { return memory_; }

 private:
  struct Tracked {
    std::weak_ptr<ResidentArray> array;
    uint64_t size = 0;
    RangeSet unlogged{};
    size_t entries = 0;  // that have written it since its checkpoint, a loop counting double
    size_t users = 0;    // between `Begin` and `End`
    size_t writers = 0;
  };

  void Forget(uint64_t id);
  void DropForgotten();
  void Append(std::shared_ptr<const LogEntry> entry);
  void CountEntries(uint64_t id, size_t entries);
  double Burden() const;
  void Prune();
  void Checkpoint(Deadline deadline);

  RuntimeState& runtime_;
  std::atomic<uint64_t> memory_ = 0;

  std::mutex forgotten_mutex_;
  std::vector<uint64_t> forgotten_;

  std::recursive_mutex mutex_;  // guards all below; `on_failure` may come back during a replay
  std::map<uint64_t, Tracked> arrays_;
  Log log_;
  Seconds time_{};  // that its loops took
  uint64_t array_bytes_ = 0;
  std::set<uint64_t> to_checkpoint_;  // the arrays whose history a checkpoint would shorten
  uint64_t checkpoint_bytes_ = 0;     // what that would cost
};

}  // namespace clutil::detail
