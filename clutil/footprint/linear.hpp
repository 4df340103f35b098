#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>

#include "footprint/interval.hpp"

namespace clutil::detail::footprint {

using Variable = uint32_t;

/// With larger coefficients or more terms, sums over 64-bit variables could overflow a `Wide`.
inline constexpr Wide kLargestCoefficient = PowerOfTwo(48);
inline constexpr size_t kMostTerms = 32;

/// A constant plus multiples of integer variables.
class Linear {
 public:
  struct Term {
    Wide coefficient;
    Variable variable;

    friend bool operator==(const Term&, const Term&) = default;
  };

  Linear(Wide constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  static Linear Of(Variable variable, Wide coefficient = 1);

  Wide constant() const { return constant_; }
  /// By variable, and none with a coefficient of 0.
  std::span<const Term> terms() const { return {terms_.data(), terms_.size()}; }
  bool is_constant() const { return terms_.empty(); }
  Wide CoefficientOf(Variable variable) const;
  /// Of all coefficients; 0 for a constant.
  Wide CommonFactor() const;
  /// Whether it is within the two limits above.
  bool IsSmall() const;

  Linear Plus(const Linear& other, Wide factor) const;
  Linear Without(Variable variable) const;
  /// `divisor` divides all coefficients. The constant is rounded down.
  Linear DividedBy(Wide divisor) const;
  /// The same modulo 2^bits, with the smallest numbers.
  Linear Modulo(int bits) const;

  friend Linear operator+(const Linear& a, const Linear& b) { return a.Plus(b, 1); }
  friend Linear operator-(const Linear& a, const Linear& b) { return a.Plus(b, -1); }
  friend Linear operator*(const Linear& a, Wide factor) { return Linear().Plus(a, factor); }
  friend bool operator==(const Linear&, const Linear&) = default;

 private:
  Wide constant_;
  boost::container::small_vector<Term, 4> terms_;
};

}  // namespace clutil::detail::footprint
