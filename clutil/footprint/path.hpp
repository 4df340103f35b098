#pragma once

#include <optional>
#include <span>
#include <vector>

#include "footprint/polyhedron.hpp"
#include "footprint/summary.hpp"

namespace clutil::detail::footprint {

/// Why a variable stands for more values than really occur: a site, or one of these.
using Cause = SiteId;
inline constexpr Cause kOverflow = UINT32_MAX;
inline constexpr Cause kNotLinear = UINT32_MAX - 1;
inline constexpr Cause kPerDevice = UINT32_MAX - 2;

/// One case of a symbolic execution: variables, and what is assumed of them.
///
/// Where a question has two answers the path forks. Its user then works through one answer, calls
/// `Next`, and does the same work again, which now gets the other.
class Path {
 public:
  /// A variable that is `dividend / divisor`, rounded down.
  struct Quotient {
    Variable variable;
    Linear dividend;
    Wide divisor;
  };

  /// Begins the first of at most about so many paths.
  void Start(size_t most_paths);
  /// Begins another, if there is one.
  bool Next();
  /// Nothing if there are too many paths already, or forks are held.
  std::optional<bool> Fork();
  /// Returns whether they were.
  bool HoldForks(bool hold);

  /// A variable that takes all of these values.
  Variable Enumerate(Interval values);
  /// One that takes some of them.
  Linear Approximate(Interval values, Cause cause);
  /// One for a quotient; the same for the same question.
  Variable DefineQuotient(const Linear& dividend, Wide divisor);
  void Require(const Linear& non_negative) { points_.Require(non_negative); }
  /// Forks if both can be.
  std::optional<bool> IsNonNegative(const Linear& value);
  /// From here on, the path has points that no work-item reaches.
  void Loosen() { exact_ = false; }

  const Polyhedron& points() const { return points_; }
  Polyhedron& points() { return points_; }
  Interval Bounds(const Linear& value) const { return points_.Bounds(value); }
  bool exact() const { return exact_; }
  std::span<const Quotient> quotients() const { return quotients_; }
  const Quotient* FindQuotient(Variable variable) const;
  /// That of the variable which makes the value most uncertain.
  Cause CauseOf(const Linear& value, Cause otherwise = kNoSite) const;

 private:
  void Restart();

  Polyhedron points_;
  std::vector<Cause> causes_;  // by variable
  std::vector<Quotient> quotients_;
  bool exact_ = true;
  std::vector<bool> answers_;
  size_t answered_ = 0;
  size_t forks_left_ = 0;
  bool held_ = false;
};

}  // namespace clutil::detail::footprint
