#pragma once

#include <cstddef>
#include <random>
#include <vector>

namespace samples {

/// Square matrices for c = a * b, row by row. Their entries are small whole numbers, so that floats
/// give the exact product in any order.
struct Product {
  explicit Product(size_t side) : n(side), a(n * n), b(n * n), c(n * n) {
    std::minstd_rand random(1);
    for (float& entry : a) entry = static_cast<float>(random() % 7) - 3;
    for (float& entry : b) entry = static_cast<float>(random() % 7) - 3;
  }

  /// After Freivalds (1977): any wrong entry of c changes c * v, which should be a * (b * v).
  bool IsRight() const {
    std::vector<double> v(n);
    for (size_t i = 0; i < n; ++i) v[i] = static_cast<double>(i + 1);
    return Times(c, v) == Times(a, Times(b, v));
  }

  std::vector<double> Times(const std::vector<float>& matrix, const std::vector<double>& v) const {
    std::vector<double> result(n);
    for (size_t i = 0; i < matrix.size(); ++i) result[i / n] += matrix[i] * v[i % n];
    return result;
  }

  size_t n;
  std::vector<float> a, b, c;
};

}  // namespace samples
