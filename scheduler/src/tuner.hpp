#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/src/tuning.hpp"

namespace clutil::detail {

/// A way that might be better than the best so far.
struct Rival {
  Way way;
  uint64_t filling = 1;      ///< The indices that keep the device full, either way.
  bool compiles = false;     ///< Its first launches will be compiled.
  bool whole_loops = false;  ///< The device cannot change between the two ways within a loop.
};

/// A loop as the tuner of one device sees it.
struct Course {
  Range indices{};
  uint64_t grain = 1;
  uint64_t items_per_index = 1;
  double share = 1;  ///< The part of the loop that the device can expect.
  bool first_call = true;
  bool has_variants = false;
  /// The ways to try against one, likeliest first. Without this, nothing is tried.
  std::function<std::vector<Rival>(const Way&)> rivals{};
};

/// Some indices of a chunk, and the way to run them.
struct Leg {
  const Way& way;  ///< Valid until the next call of `Next` or `EndLeg`.
  Range indices;
  bool timed = false;  ///< It must have the device to itself, and be followed by `EndLeg`.
};

/// Finds a device's best way by duels on the loop's real work, and keeps their cost to a small part
/// of the time worked. docs/variants.md explains it. Its calls must not overlap.
class Tuner {
 public:
  explicit Tuner(Tuning tuning, Course course = {})
      : tuning_(std::move(tuning)), course_(std::move(course)) {}

  /// The first leg of `rest`, which is what is left of `chunk`.
  Leg Next(Range chunk, Range rest);
  /// The kernel has run for some indices of any leg.
  void Ran(Range indices, Seconds kernel);
  /// The timed leg has succeeded, and took so long with all that it needed.
  void EndLeg(Seconds elapsed);

  const Tuning& tuning() const { return tuning_; }
  /// Whether the loop's times include those of a way that is not the best.
  bool disturbed() const { return disturbed_; }

 private:
  struct TimedLeg {
    Range indices;
    bool challenges = false;
    bool counts = false;  // towards a duel
    Seconds kernel{};
  };

  bool FindRival();
  bool TriesVariant() const { return rival_->way.variant != tuning_.best.variant; }
  bool TriesForFree() const;
  Seconds TimeOf(double indices) const;
  Seconds LoopTime() const;
  uint64_t ProbeSize(Range rest) const;
  bool Continues(Range rest) const;
  uint64_t LegSize(Range chunk, Range rest) const;
  bool Affords(uint64_t leg) const;
  static void Score(Duel& duel);
  void Decide(bool won);

  Tuning tuning_;
  Course course_;
  std::optional<Rival> rival_;
  std::optional<TimedLeg> leg_;
  Seconds busy_{};   // in this loop, the best way,
  double done_ = 0;  // for so many indices
  bool disturbed_ = false;
};

/// A device that gets no work cannot duel, and may get none only because its variant is slow. So
/// each of its `variants` is made the best once, in turn. Returns whether that has changed it.
bool ShowAnotherVariant(std::span<const std::string> variants, Tuning& tuning);

}  // namespace clutil::detail
