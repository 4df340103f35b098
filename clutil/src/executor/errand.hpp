#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "clutil/src/executor/bell.hpp"
#include "scheduler/src/scheduler.hpp"
#include "scheduler/src/trace.hpp"

namespace clutil::detail {

/// A turnstile as the executor drives it. Calls for one loop do not overlap.
class Gate : public Turnstile {
 public:
  /// The loop has asked for all that it wants at present, and waits for the devices refused.
  virtual void EndRound() = 0;
  /// A chunk from `Use` has ended or come back.
  virtual void Release(const ChunkRecord& chunk) = 0;
  /// All of a device's chunks have been given up.
  virtual void ReleaseAll(size_t device) = 0;
  /// Rung when the loop should ask again.
  Bell& bell() { return bell_; }

 private:
  Bell bell_;
};

/// Gives a loop its indices range by range, while others run the rest. Calls do not overlap.
class Supply {
 public:
  virtual ~Supply() = default;

  /// The next range, if one is ready.
  virtual std::optional<Range> Take() = 0;
  /// No more will come.
  virtual bool Exhausted() = 0;
  /// All results of a range from `Take` are in the arrays, but for those that come at the end.
  virtual void Finished(Range range) = 0;
  /// For how long a device may be silent before its work had better be left to others.
  virtual Seconds Allowance() = 0;
  /// The loop is about to throw what a callback, a variant or a policy threw.
  virtual void Abort() = 0;
  /// Rung when the loop should ask again.
  Bell& bell() { return bell_; }

 private:
  Bell bell_;
};

/// What a loop is told when it runs as part of something larger.
struct Errand {
  Gate* gate = nullptr;
  std::stop_token cancel{};  ///< As `Loop::StopOn`, but no reason for short chunks.
  Supply* supply = nullptr;  ///< Its owner also keeps the trace.
  std::optional<size_t> required_device{};
  std::optional<size_t> planned_device{};  ///< It alone runs the loop, unless it fails.
  /// For a batch of a stream, by device: the part of its time that is for this loop. One with none
  /// joins in only if another fails.
  std::vector<double> spare{};
  std::optional<Lineage> lineage{};
  /// Hears of each finished chunk, under the loop's lock.
  std::function<void(const ChunkRecord&)> observer{};
};

}  // namespace clutil::detail
