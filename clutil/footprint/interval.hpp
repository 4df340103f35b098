#pragma once

#include <algorithm>

namespace clutil::detail::footprint {

/// Holds any product of a 64-bit value and a coefficient, and sums of such products.
using Wide = __int128_t;

constexpr Wide PowerOfTwo(int exponent) { return Wide{1} << exponent; }
constexpr Wide Magnitude(Wide value) { return value < 0 ? -value : value; }

/// Rounds down. The divisor is positive.
constexpr Wide FloorQuotient(Wide dividend, Wide divisor) {
  return (dividend >= 0 ? dividend : dividend - divisor + 1) / divisor;
}

constexpr Wide FloorRemainder(Wide dividend, Wide divisor) {
  return dividend - FloorQuotient(dividend, divisor) * divisor;
}

constexpr Wide CommonDivisor(Wide a, Wide b) {
  return b == 0 ? Magnitude(a) : CommonDivisor(b, a % b);
}

/// The integers from `low` to `high`, both included.
struct Interval {
  Wide low = 0;
  Wide high = 0;

  constexpr Wide width() const { return high - low; }
  constexpr bool Contains(Interval other) const { return low <= other.low && other.high <= high; }

  friend constexpr Interval operator+(Interval a, Interval b) {
    return {a.low + b.low, a.high + b.high};
  }
  friend constexpr Interval operator*(Interval a, Wide factor) {
    return factor < 0 ? Interval{a.high * factor, a.low * factor}
                      : Interval{a.low * factor, a.high * factor};
  }
};

constexpr Interval Hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

constexpr Interval FloorQuotient(Interval dividend, Wide divisor) {
  return {FloorQuotient(dividend.low, divisor), FloorQuotient(dividend.high, divisor)};
}

/// The values of an integer type.
constexpr Interval ValuesOf(int bits, bool is_signed) {
  const Wide least = is_signed ? -PowerOfTwo(bits - 1) : 0;
  return {least, least + PowerOfTwo(bits) - 1};
}

}  // namespace clutil::detail::footprint
