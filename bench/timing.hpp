#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace bench {

inline double Seconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median seconds of each action. They take turns, so that the machine's drift hits all alike,
/// after one round that is not counted.
inline std::vector<double> Alternate(int rounds,
                                     const std::vector<std::function<void()>>& actions) {
  std::vector<std::vector<double>> times(actions.size());
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < actions.size(); ++i) {
      const double seconds = Seconds(actions[i]);
      if (round > 0) times[i].push_back(seconds);
    }
  }
  std::vector<double> medians(actions.size());
  std::ranges::transform(times, medians.begin(), Median);
  return medians;
}

}  // namespace bench
