#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// How a device runs a kernel. All ways give the same results.
struct Way {
  std::string variant;
  std::array<uint32_t, 2> group{};  ///< In the first two dimensions; zeros for the usual choice.
  bool copied = false;              ///< It works on copies, although it could work in place.

  friend bool operator==(const Way&, const Way&) = default;
};

/// A comparison of the best way so far with another, which may span several loops.
struct Duel {
  Way challenger;
  int score = 0;                 ///< The challenger's lead.
  int legs = 0;                  ///< Run so far, in all rounds.
  Range last{};                  ///< The indices of the latest one.
  std::vector<Seconds> round{};  ///< The times of the legs of the round under way.

  friend bool operator==(const Duel&, const Duel&) = default;
};

/// What loops have shown about the ways of one device. `Tuner` keeps it.
struct Tuning {
  Way best;
  std::vector<Way> beaten{};
  std::optional<Duel> duel{};
  Seconds item{};    ///< The kernel time of one work-item the best way; 0 if not known.
  Seconds worked{};  ///< The kernel time of all loops so far.
  Seconds
      rematch_at{};  ///< No duel starts until `worked` reaches this; 0 before the first verdict.
  Seconds credit{};  ///< What trials may still cost. Negative after one that cost more.
  /// What the first launch of a new way took, on a device that compiles then. PoCL needs this long.
  Seconds compile{0.1};
  int shown = 0;  ///< See `ShowAnotherVariant`.

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

}  // namespace clutil::detail
