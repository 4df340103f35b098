#include "scheduler/src/pina/width.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clutil::detail {
namespace {

// Misfits are in octaves: 1 is a time that was out by a factor of two.

/// Launches closer in size than this ratio say more about noise than about width.
constexpr double kLeastContrast = 1.5;
/// A pair that fits worse than this straddles a change of cost, and counts for no more.
constexpr float kWorstMisfit = 1.0F;
/// Widths within this of the best are still possible: under one step between candidates.
constexpr float kPlausibleMisfit = 0.12F;
/// The charge against widths that an earlier loop ruled out: two clear pairs overturn it.
constexpr float kRememberedMisfit = 1.0F;
/// How fast faith in a pair falls with the part of its misfit that no width can explain.
constexpr float kDistrust = 1.0F;
/// Widths within this of the best are as good as it; the least of them is taken.
constexpr float kTie = 0.1F;

}  // namespace

Width::Width(double likely, double most, bool settled)
    : likely_(likely), bound_(settled ? most : 0), smallest_(most) {
  const double low = std::round(std::log2(std::max(likely, 1.0)) * kStepsPerOctave);
  const double high = std::round(std::log2(std::max(most, 1.0)) * kStepsPerOctave);
  for (size_t candidate = 0; candidate < kCandidates; ++candidate) {
    const auto step = static_cast<double>(candidate);
    if (step < low || (settled && step > high)) misfit_[candidate] = kRememberedMisfit;
  }
}

bool Width::Contrast(double a, double b) {
  return std::max(a, b) >= kLeastContrast * std::min(a, b);
}

void Width::Tried(double size) { smallest_ = smallest_ == 0 ? size : std::min(smallest_, size); }

double Width::most() const { return settled() ? bound_ : std::max(likely_, smallest_); }

void Width::Compare(LaunchTime a, LaunchTime b, double weight) {
  if (a.size > b.size) std::swap(a, b);
  if (!Contrast(a.size, b.size)) return;
  const auto small = static_cast<float>(std::log2(a.size));
  const auto large = static_cast<float>(std::log2(b.size));
  // No width makes the larger launch quicker, or slower than in proportion.
  const float growth =
      std::clamp(static_cast<float>(std::log2(b.time / a.time)), 0.0F, large - small);
  const float excess = std::abs(static_cast<float>(std::log2(b.time / a.time)) - growth);
  const float faith = static_cast<float>(weight) / (1 + kDistrust * excess);
  for (int candidate = 0; candidate < static_cast<int>(kCandidates); ++candidate) {
    const float width = static_cast<float>(candidate) / kStepsPerOctave;
    const float expected = std::max(large, width) - std::max(small, width);
    misfit_[static_cast<size_t>(candidate)] +=
        faith * std::min(std::abs(growth - expected), kWorstMisfit);
  }

  const auto size_of = [](ptrdiff_t step) {
    return std::exp2(static_cast<double>(step) / kStepsPerOctave);
  };
  const float best = std::ranges::min(misfit_);
  const auto likely =
      std::ranges::find_if(misfit_, [&](float misfit) { return misfit <= best + kTie; });
  const auto last = std::find_if(misfit_.rbegin(), misfit_.rend(),
                                 [&](float misfit) { return misfit <= best + kPlausibleMisfit; });
  likely_ = size_of(likely - misfit_.begin());
  bound_ = last == misfit_.rbegin() ? 0 : size_of(misfit_.rend() - last - 1);
}

}  // namespace clutil::detail
