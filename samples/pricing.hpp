#pragma once

// pricing.cl in C++. It has no branch and calls no library, so the compiler vectorises its loop.

#include <algorithm>
#include <bit>
#include <clutil/clutil.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace samples {

// The exponent's bits give a power of two, and a Taylor series the rest.
inline float Exp(float x) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  const float above = std::max(x, -80.0F);
  const auto biased = static_cast<int32_t>(above / kLn2 + 127.5F);
  const float r = above - static_cast<float>(biased - 127) * kLn2;
  const float series =
      1 +
      r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return std::bit_cast<float>(biased << 23) * series;
}

// The same in reverse, by the series of the inverse hyperbolic tangent.
inline float Log(float x) {
  const int32_t exponent = (std::bit_cast<int32_t>(x * std::numbers::sqrt2_v<float>) >> 23) - 127;
  const auto mantissa = std::bit_cast<float>(std::bit_cast<int32_t>(x) - exponent * (1 << 23));
  const float s = (mantissa - 1) / (mantissa + 1);
  const float q = s * s;
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> +
         2 * s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7))));
}

// After Abramowitz and Stegun (1964), formula 26.2.17.
inline float Normal(float x) {
  const float t = 1 / (1 + 0.2316419F * std::abs(x));
  const float series =
      t * (0.31938153F +
           t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
  return 0.5F + std::copysign(0.5F - 0.39894228F * Exp(-0.5F * x * x) * series, x);
}

inline void Price(clutil::Range range, const float* spot, const float* strike, const float* years,
                  float* __restrict call, float rate, float volatility) {
  for (uint64_t i = range.begin; i < range.end; ++i) {
    const float spread = volatility * std::sqrt(years[i]);
    const float d = (Log(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2;
    call[i] = spot[i] * Normal(d) - strike[i] * Exp(-rate * years[i]) * Normal(d - spread);
  }
}

/// Options on one market, and room for their prices.
struct Portfolio {
  static constexpr float kRate = 0.02F;
  static constexpr float kVolatility = 0.3F;

  explicit Portfolio(size_t count) : spot(count), strike(count), years(count), call(count) {
    std::minstd_rand random(1);
    std::uniform_real_distribution<float> uniform(0.25F, 4);
    for (size_t i = 0; i < count; ++i) {
      spot[i] = 25 * uniform(random);
      strike[i] = 25 * uniform(random);
      years[i] = uniform(random);
    }
  }

  /// Whether every price is within a tenth of a cent of what doubles give.
  bool IsRight() const {
    const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
    for (size_t i = 0; i < call.size(); ++i) {
      const double time = years[i];
      const double spread = kVolatility * std::sqrt(time);
      const double d = (std::log(double{spot[i]} / strike[i]) + kRate * time) / spread + spread / 2;
      const double exact =
          spot[i] * normal(d) - strike[i] * std::exp(-kRate * time) * normal(d - spread);
      if (!(std::abs(call[i] - exact) < 1e-3)) return false;
    }
    return true;
  }

  std::vector<float> spot, strike, years, call;
};

}  // namespace samples
