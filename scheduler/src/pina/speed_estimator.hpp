#pragma once

#include <bitset>
#include <cmath>
#include <cstdint>
#include <optional>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/launch_kind.hpp"
#include "scheduler/model.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/width.hpp"

namespace clutil::detail {

/// What one device's own chunks, in this loop and earlier ones, say about it. A cost is the
/// kernel's time in seconds for one index on the full device.
class SpeedEstimator {
 public:
  SpeedEstimator(const LoopState& loop, const DeviceModel& prior);

  /// Learns from a chunk that covered `span`, where `expected` were the costs believed so far.
  /// Returns how far off they were, as the size of a logarithm. It is `held_up` if another
  /// device's compiling may have delayed it.
  double Observe(const LoopState& loop, const ChunkRecord& chunk, Span span, const Cells& expected,
                 bool held_up);
  /// Whether its `device` may have compiled between `since` and now.
  bool MayHaveCompiled(const LoopState& loop, const DeviceState& device, Seconds since) const;

  /// Puts a CPU on a share of its cores, which all costs then reflect; 0 takes it out of the plan.
  void SetCoreShare(double share);

  /// Brings `model` up to date. `mean_cost` is over the whole loop.
  void Store(const LoopState& loop, double mean_cost, DeviceModel& model) const;

  bool measured() const { return measured_; }
  bool idled() const { return idled_; }
  double core_share() const { return core_share_; }  ///< The last that was not 0.
  /// The logarithm of the cost in each cell that has a positive `weight`.
  const Cells& log_cost() const { return log_cost_; }
  /// How much each cell's measurement says about that cell alone, from 0 to 1.
  const Cells& weight() const { return weight_; }
  /// Whether it has a stored shape that this loop has not refuted.
  bool remembers_shape() const { return remembers_shape_; }

  const Width& width() const { return width_; }
  /// The size of the last chunk measured in this loop, if any.
  double last_size() const { return last_ ? last_->launch.size : HUGE_VAL; }
  Seconds upload() const { return upload_ / std::max(transferred_, 1.0); }  ///< For one index.
  Seconds download() const { return download_ / std::max(transferred_, 1.0); }
  Seconds latency() const { return latency_; }
  Seconds setup() const { return setup_; }
  /// Chunks finished in this loop.
  uint32_t chunks() const { return chunks_; }

 private:
  struct Sample {
    LaunchTime launch;
    Span span;
  };

  void ObserveOverheads(const ChunkRecord& chunk, bool first_of_kind);
  void ObserveWidth(const Sample& sample, const Cells& expected);
  void TestStoredCosts(Span span, const Cells& expected, float measured);
  void ForgetShape();
  void Shift(float change);
  void Record(const Sample& sample, const Cells& expected, float error);

  Cells log_cost_{};
  Cells weight_{};
  Cells launch_size_{};  ///< Of the measurement, to correct it when the width is better known.
  std::bitset<kCells> fresh_;  ///< Measured in this loop, and not merely remembered.
  Width width_;
  std::optional<Sample> last_;
  LaunchKinds kinds_;
  Seconds upload_{};  ///< Sums that fade, as is `transferred_`.
  Seconds download_{};
  double transferred_ = 0;
  Seconds latency_{};
  Seconds setup_{};
  Seconds idle_since_{};
  Seconds last_new_kind_{};  ///< When the latest first launch of a kind finished.
  double core_share_ = 1;
  uint32_t chunks_ = 0;
  bool remembers_shape_ = false;
  bool idled_ = false;
  bool measured_ = false;
  bool provisional_ = false;  ///< The only measurement may be mostly compiling.
};

/// Whether a first launch of its kind that took `excess` too long may have been compiling.
bool MayBeCompiling(const DeviceState& device, Seconds excess);

}  // namespace clutil::detail
