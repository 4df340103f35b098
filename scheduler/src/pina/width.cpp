#include "scheduler/pina/width.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clutil::detail {
namespace {

// Misfits are in octaves: 1 is a time that was out by a factor of two.

/// Launches closer in size than this ratio say more about noise than about width.
constexpr double kLeastContrast = 1.5;
/// The charge against widths that an earlier loop ruled out: two clear pairs overturn it.
constexpr float kRememberedMisfit = 1.0F;
/// Widths within this of the best are as good as it: under one step between candidates.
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

void Width::Compare(LaunchTime a, LaunchTime b) {
  if (a.size > b.size) std::swap(a, b);
  if (!Contrast(a.size, b.size)) return;
  const auto small = static_cast<float>(std::log2(a.size));
  const auto large = static_cast<float>(std::log2(b.size));
  // No width makes the larger launch quicker, or slower than in proportion.
  const float growth =
      std::clamp(static_cast<float>(std::log2(b.time / a.time)), 0.0F, large - small);
  for (int candidate = 0; candidate < static_cast<int>(kCandidates); ++candidate) {
    const float width = static_cast<float>(candidate) / kStepsPerOctave;
    const float expected = std::max(large, width) - std::max(small, width);
    misfit_[static_cast<size_t>(candidate)] += std::abs(growth - expected);
  }

  const auto size_of = [](ptrdiff_t step) {
    return std::exp2(static_cast<double>(step) / kStepsPerOctave);
  };
  const float best = std::ranges::min(misfit_);
  const auto likely =
      std::ranges::find_if(misfit_, [&](float misfit) { return misfit <= best + kTie; });
  const auto last = std::find_if(misfit_.rbegin(), misfit_.rend(),
                                 [&](float misfit) { return misfit <= best + kTie; });
  likely_ = size_of(likely - misfit_.begin());
  bound_ = last == misfit_.rbegin() ? 0 : size_of(misfit_.rend() - last - 1);
}

}  // namespace clutil::detail
