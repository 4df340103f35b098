#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace clutil::detail {

/// Seeded random numbers. Unlike the standard distributions, they are the same in every library.
class Rng {
 public:
  explicit Rng(uint64_t seed) : engine_(seed) {}

  double Between(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }
  /// Every order of magnitude is equally likely.
  double LogBetween(double low, double high) { return low * std::pow(high / low, Between(0, 1)); }
  uint64_t Below(uint64_t count) { return engine_() % count; }
  bool Chance(double probability) { return Between(0, 1) < probability; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace clutil::detail
