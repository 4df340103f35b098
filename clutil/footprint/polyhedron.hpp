#pragma once

#include <optional>
#include <span>
#include <vector>

#include "footprint/linear.hpp"

namespace clutil::detail::footprint {

/// The integer points of a box that satisfy some linear inequalities. Its bounds are never too
/// tight, and may be loose.
class Polyhedron {
 public:
  struct Inequality {
    Linear non_negative;
    /// The variable that it only defines in terms of others, so that it rules out none of those.
    std::optional<Variable> defines;
  };

  void Clear();
  Variable AddVariable(Interval values);
  void Require(const Linear& non_negative, std::optional<Variable> defines = std::nullopt);

  /// Whether it is known to have no point. All else is then meaningless.
  bool empty() const { return empty_; }
  Interval box(Variable variable) const { return box_[variable]; }
  /// Those that are not part of the box.
  std::span<const Inequality> inequalities() const { return inequalities_; }

  Interval BoundsOnBox(const Linear& linear) const;
  Interval Bounds(const Linear& linear) const;
  /// With its value in place of each variable that has only one.
  Linear Simplified(const Linear& linear) const;

 private:
  bool Tighten(const Linear& non_negative);
  Wide UpperBound(Linear linear) const;

  std::vector<Interval> box_;
  std::vector<Inequality> inequalities_;
  bool empty_ = false;
};

}  // namespace clutil::detail::footprint
