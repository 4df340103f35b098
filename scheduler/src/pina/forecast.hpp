#pragma once

#include <algorithm>
#include <span>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/plan.hpp"
#include "scheduler/pina/speed_estimator.hpp"

namespace clutil::detail {

/// The times of a chunk's three stages.
struct Stages {
  Seconds upload{};
  Seconds kernel{};
  Seconds download{};

  Seconds slowest() const { return std::max({upload, kernel, download}); }
  /// What the other two add to a chunk that has no neighbour to overlap with.
  Seconds exposed() const { return upload + kernel + download - slowest(); }
};

/// What a chunk of `size` indices over `span` is expected to take, on a device of this `width`.
Stages PredictStages(const SpeedEstimator& estimator, const DevicePlan& plan, Span span,
                     double size, double width);

/// When a device's three engines will be through with the chunks that it holds.
class Backlog {
 public:
  /// Starts again from a finished chunk; the chunks still queued must then be added anew.
  void Restart(const ChunkRecord& finished) {
    done_ = {finished.upload.end, finished.kernel.end, finished.download.end};
  }
  void Clear() {
    free_at_ = done_;
    oldest_end_ = Seconds::max();
    overlap_ = {};
  }
  /// Adds a chunk that can start no sooner than `earliest`.
  void Add(Seconds earliest, const Stages& stages);

  /// When the last chunk will end. One that is overdue is expected to be as late again.
  Seconds End(Seconds now) const;
  /// `Stages::exposed` of the last chunk: the next can start this long before it ends.
  Seconds overlap() const { return overlap_; }

 private:
  Stages done_;
  Stages free_at_;
  Seconds oldest_end_ = Seconds::max();
  Seconds overlap_{};
};

/// A device, as far as the end of the loop depends on it.
struct Availability {
  Seconds ready{};     ///< A chunk given now would end this late, plus its own time.
  Seconds shortest{};  ///< Its smallest chunk's time.
  double price = 0;    ///< 0 if it takes no part.
};

/// When `work`, in seconds of the whole machine, will be done if the runners share it to end
/// together. Those too busy or too wide to help by then do not. `Seconds::max()` with no runner.
Seconds CommonFinish(std::span<const Availability> availability, Seconds work);

}  // namespace clutil::detail
