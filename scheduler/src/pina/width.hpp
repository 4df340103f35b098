#pragma once

#include <array>
#include <cstddef>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// A kernel's size in indices, and its time.
struct LaunchTime {
  double size = 0;
  Seconds time{};
};

/// Finds a device's width: the size, in indices, below which a launch gets no shorter. Every
/// candidate width is charged for how badly it explains pairs of launches of about equal cost.
class Width {
 public:
  Width() = default;
  /// Begins from what an earlier estimate's accessors returned.
  Width(double likely, double most, bool settled);

  /// Whether launches of these sizes differ enough to be worth comparing.
  static bool Contrast(double a, double b);

  /// Notes that a launch of this size has run.
  void Tried(double size);
  /// The items of the two launches are taken to cost the same.
  void Compare(LaunchTime a, LaunchTime b);

  /// The least of the widths that explain the evidence best.
  double likely() const { return likely_; }
  /// Whether the evidence rules out every width above some size.
  bool settled() const { return bound_ > 0; }
  /// If settled, that size. If not, the least launch whose time is known.
  double most() const;

 private:
  /// Quarter octaves from 1 to 2^28 indices, which is beyond any device.
  static constexpr size_t kStepsPerOctave = 4;
  static constexpr size_t kCandidates = 28 * kStepsPerOctave + 1;

  std::array<float, kCandidates> misfit_{};
  double likely_ = 0;
  double bound_ = 0;
  double smallest_ = 0;
};

}  // namespace clutil::detail
