#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/speed_estimator.hpp"

namespace clutil::detail {

inline bool TakesPart(const DeviceState& device, const SpeedEstimator& estimator) {
  return device.usable && estimator.measured() && !estimator.idled();
}

/// What the plan expects of one device.
struct DevicePlan {
  bool active = false;  ///< Whether it `TakesPart`. If not, it has no price.
  Cells kernel{};       ///< Seconds for one index.
  Cells pace{};         ///< Seconds for one index at the slowest of upload, kernel and download.
  Cells log_pace{};
  Cells worst_pace{};  ///< Of the cell and its neighbours, whose cost may begin anywhere in it.
  Cells confidence{};  ///< How near each cell is to one that this device has measured.
  Cells advantage{};   ///< The logarithm of the best other device's bid over this one's.
  /// The worth of one second of this device, in seconds of the whole machine. Prices sum to 1.
  double price = 0;
  double typical_kernel = 0;  ///< The mean of `kernel` over the free work that it should get.
  Interpolation others;       ///< The shape according to the other devices.
  float level = 0;            ///< Its log cost above the shared shape.
  float centre = 0;           ///< The mean of `others` where the two were compared.
  float slope =
      1;  ///< 1 if it shares their shape, 0 if that says nothing, -1 if it is the reverse.

  /// The logarithm of its cost for one index where it has been.
  float known_cost() const { return level + centre; }
};

/// Every device's cost in every cell, guessed where it is not measured, and where each is best
/// relative to the others.
class Plan {
 public:
  explicit Plan(size_t devices) : devices_(devices) {}

  /// Moves towards the best fit to the estimators, and prices the free work.
  void Update(const LoopState& loop, const Grid& grid, std::span<const SpeedEstimator> estimators);
  /// Notes that free work has been handed out.
  void Take(Span span, double indices);

  const DevicePlan& operator[](size_t device) const { return devices_[device]; }
  /// The time that the free work would take all active devices together.
  Seconds work() const { return work_; }
  /// How near each cell is to one that any device has measured.
  const Cells& confidence() const { return shape_.confidence; }
  /// The logarithm of each cell's cost over that of the mean free cell.
  const Cells& dearness() const { return dearness_; }
  /// From 0 while the devices are seen to share one shape, to 1 once each clearly has its own.
  float discord() const { return discord_; }

 private:
  void FitShape(std::span<const SpeedEstimator> estimators);
  static void Predict(const SpeedEstimator& estimator, DevicePlan& device);
  void SetPrices(const Cells& free);
  void Auction(const Cells& free);
  void Rank();

  std::vector<DevicePlan> devices_;
  Interpolation shape_;  ///< Log cost along the loop, as far as the devices share it.
  Cells dearness_{};
  Cells worth_{};  ///< Seconds of the whole machine for one index.
  Seconds work_{};
  float discord_ = 0;
};

}  // namespace clutil::detail
