#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// How a device runs a kernel. All configurations give the same results.
struct LaunchConfig {
  std::string variant;
  std::array<uint32_t, 2> group{};  ///< In the first two dimensions; zeros for the usual choice.
  bool copied = false;              ///< It works on copies, although it could work in place.

  friend bool operator==(const LaunchConfig&, const LaunchConfig&) = default;
};

/// A comparison of the best configuration so far with another, which may span several loops.
struct Trial {
  LaunchConfig challenger;
  int score = 0;                 ///< The challenger's lead.
  int parts = 0;                 ///< Run so far, in all rounds.
  Range last{};                  ///< The indices of the latest one.
  std::vector<Seconds> round{};  ///< The times of the parts of the round under configuration.

  friend bool operator==(const Trial&, const Trial&) = default;
};

/// What loops have shown about the configurations of one device. `Tuner` keeps it.
struct Tuning {
  LaunchConfig best;
  std::vector<LaunchConfig> beaten{};
  std::optional<Trial> trial{};
  Seconds item{};      ///< The kernel time of one work-item the best configuration; 0 if not known.
  Seconds worked{};    ///< The kernel time of all loops so far.
  Seconds retry_at{};  ///< No trial starts until `worked` reaches this; 0 before the first verdict.
  Seconds credit{};    ///< What trials may still cost. Negative after one that cost more.
  /// What the first launch of a new configuration took, on a device that compiles then. PoCL needs
  /// this long.
  Seconds compile{0.1};
  int shown = 0;  ///< See `ShowAnotherVariant`.

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

}  // namespace clutil::detail
