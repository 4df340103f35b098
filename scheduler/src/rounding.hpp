#pragma once

// Whole-number arithmetic on counts of indices and bytes.

#include <cstdint>

namespace clutil::detail {

constexpr uint64_t DivideRoundingUp(uint64_t count, uint64_t parts) {
  return count / parts + (count % parts == 0 ? 0 : 1);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) {
  return DivideRoundingUp(value, unit) * unit;
}

constexpr uint64_t RoundDown(uint64_t value, uint64_t unit) { return value - value % unit; }

/// The whole part of `count`, kept between 0 and `most`.
constexpr uint64_t Truncate(double count, uint64_t most) {
  if (!(count > 0)) return 0;
  return count >= static_cast<double>(most) ? most : static_cast<uint64_t>(count);
}

/// Arithmetic that stops at the largest value, which no array or device is large enough for.
constexpr uint64_t SaturatedSum(uint64_t a, uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

constexpr uint64_t SaturatedProduct(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

}  // namespace clutil::detail
