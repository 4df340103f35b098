#include "footprint/polyhedron.hpp"

#include <utility>

namespace clutil::detail::footprint {
namespace {

// Bounds can creep towards their limit one by one, so both searches stop early.
constexpr int kTighteningRounds = 4;
constexpr int kBoundingSteps = 6;
// A multiple of an inequality with a larger constant could overflow.
constexpr Wide kLargestConstant = PowerOfTwo(70);

}  // namespace

void Polyhedron::Clear() {
  box_.clear();
  inequalities_.clear();
  empty_ = false;
}

Variable Polyhedron::AddVariable(Interval values) {
  box_.push_back({values.low, std::max(values.low, values.high)});
  return static_cast<Variable>(box_.size() - 1);
}

void Polyhedron::Require(const Linear& non_negative, std::optional<Variable> defines) {
  if (empty_ || BoundsOnBox(non_negative).low >= 0) return;
  empty_ = UpperBound(non_negative) < 0;
  if (empty_) return;
  const Linear simple = Simplified(non_negative);
  Linear reduced = simple.DividedBy(simple.CommonFactor());
  bool changed = Tighten(reduced);
  if (reduced.terms().size() > 1) inequalities_.push_back({std::move(reduced), defines});
  for (int round = 0; round < kTighteningRounds && std::exchange(changed, false); ++round) {
    for (const Inequality& inequality : inequalities_) changed |= Tighten(inequality.non_negative);
  }
}

// Returns whether the box has shrunk.
bool Polyhedron::Tighten(const Linear& non_negative) {
  const Wide slack = BoundsOnBox(non_negative).high;
  empty_ |= slack < 0;
  if (empty_) return false;
  bool changed = false;
  for (const auto& [coefficient, variable] : non_negative.terms()) {
    Interval& values = box_[variable];
    if (values.width() * Magnitude(coefficient) <= slack) continue;
    const Wide width = slack / Magnitude(coefficient);
    values = coefficient > 0 ? Interval{values.high - width, values.high}
                             : Interval{values.low, values.low + width};
    changed = true;
  }
  return changed;
}

Interval Polyhedron::BoundsOnBox(const Linear& linear) const {
  Interval bounds{linear.constant(), linear.constant()};
  for (const auto& [coefficient, variable] : linear.terms())
    bounds = bounds + box_[variable] * coefficient;
  return bounds;
}

Interval Polyhedron::Bounds(const Linear& linear) const {
  if (inequalities_.empty() || linear.is_constant()) return BoundsOnBox(linear);
  const Wide low = -UpperBound(linear * -1);
  return {low, std::max(low, UpperBound(linear))};
}

// Adding a multiple of an inequality makes no value smaller. So each step adds the one that cancels
// a variable and lowers the bound on the box most, as a dual simplex step would.
Wide Polyhedron::UpperBound(Linear linear) const {
  Wide bound = BoundsOnBox(linear).high;
  for (int step = 0; step < kBoundingSteps; ++step) {
    std::optional<Linear> best;
    for (const auto& [inequality, defines] : inequalities_) {
      if (Magnitude(inequality.constant()) > kLargestConstant) continue;
      for (const auto& [coefficient, variable] : inequality.terms()) {
        const Wide ours = linear.CoefficientOf(variable);
        if (ours * coefficient >= 0 || ours % coefficient != 0) continue;
        Linear sum = linear.Plus(inequality, -ours / coefficient);
        if (!sum.IsSmall() || BoundsOnBox(sum).high >= bound) continue;
        bound = BoundsOnBox(sum).high;
        best = std::move(sum);
      }
    }
    if (!best) break;
    linear = std::move(*best);
  }
  return bound;
}

Linear Polyhedron::Simplified(const Linear& linear) const {
  Linear simple = linear;
  for (const auto& [coefficient, variable] : linear.terms()) {
    if (box_[variable].width() == 0)
      simple = simple.Without(variable) + coefficient * box_[variable].low;
  }
  return simple;
}

}  // namespace clutil::detail::footprint
