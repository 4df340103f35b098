#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "executor/work.hpp"
#include "report/trace.hpp"
#include "scheduler/scheduler.hpp"
#include "threads/wake_event.hpp"

namespace clutil::detail {

/// Gives a loop its indices range by range, while others run the rest. Calls do not overlap.
class WorkSource {
 public:
  virtual ~WorkSource() = default;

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
};

/// What a loop hears of the calls that have repeated its chunks, and what it leaves for the next.
struct Repeats {
  Seconds time{};                  ///< Of those calls,
  std::vector<Seconds> kernels{};  ///< and of their kernels, by device.
  /// What this very call has already run as a repeat, of which some chunk failed.
  std::vector<std::pair<ChunkRecord, ChunkFailure>> begun{};

  // Set by a loop whose chunks may be repeated.
  size_t most = 0;   ///< Times.
  LoopState loop{};  ///< As its policy first saw it.
  std::string key{};
  std::shared_ptr<const LoopModel> prior{};
  std::shared_ptr<const LoopModel> model{};
};

/// What a loop is told when it runs as part of something larger.
struct LoopContext {
  AdmissionControl* admission = nullptr;
  WorkSource* source = nullptr;     ///< Its owner also keeps the trace.
  WakeEvent* wake_event = nullptr;  ///< Those two notify it when the loop should ask them again.
  std::stop_token cancel{};         ///< As `Loop::StopOn`, but no reason for short chunks.
  std::optional<size_t> required_device{};
  std::optional<size_t> planned_device{};  ///< It alone runs the loop, unless it fails.
  /// For a batch of a stream, by device: the part of its time that is for this loop. One with none
  /// joins in only if another fails.
  std::vector<double> spare{};
  std::optional<Lineage> lineage{};
  std::optional<RangeSet> only{};  ///< The indices to run, unless all.
  bool replayed = false;  ///< It works lost data out again, on arrays that nobody would miss.
  Repeats* repeats = nullptr;
  bool staged = false;  ///< As `RuntimeOptions::stage_everything`.
  /// Hears of each finished chunk, under the loop's lock.
  std::function<void(const ChunkRecord&)> observer{};
};

}  // namespace clutil::detail
