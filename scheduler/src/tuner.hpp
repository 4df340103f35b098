#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/tuning.hpp"

namespace clutil::detail {

/// A configuration that might be better than the best so far.
struct Alternative {
  LaunchConfig config;
  uint64_t filling = 1;   ///< The indices that keep the device full, either configuration.
  bool compiles = false;  ///< Its first launches will be compiled.
  bool whole_loops =
      false;  ///< The device cannot change between the two configurations within a loop.
};

/// A loop as the tuner of one device sees it.
struct TunedLoop {
  Range indices{};
  uint64_t grain = 1;
  uint64_t items_per_index = 1;
  double share = 1;  ///< The part of the loop that the device can expect.
  bool first_call = true;
  bool has_variants = false;
  /// The configurations to try against one, likeliest first. Without this, nothing is tried.
  std::function<std::vector<Alternative>(const LaunchConfig&)> alternatives{};
};

/// Some indices of a chunk, and the configuration to run them.
struct ChunkPart {
  const LaunchConfig& config;  ///< Valid until the next call of `Next` or `EndPart`.
  Range indices;
  bool timed = false;  ///< It must have the device to itself, and be followed by `EndPart`.
};

/// Finds a device's best configuration by trials on the loop's real work, and keeps their cost to a
/// small part of the time worked. docs/variants.md explains it. Its calls must not overlap.
class Tuner {
 public:
  explicit Tuner(Tuning tuning, TunedLoop loop = {})
      : tuning_(std::move(tuning)), loop_(std::move(loop)) {}

  /// The first part of `rest`, which is what is left of `chunk`.
  ChunkPart Next(Range chunk, Range rest);
  /// The kernel has run for some indices of any part.
  void Ran(Range indices, Seconds kernel);
  /// The timed part has succeeded, and took so long with all that it needed.
  void EndPart(Seconds elapsed);

  const Tuning& tuning() const { return tuning_; }
  /// Whether the loop's times include those of a configuration that is not the best.
  bool disturbed() const { return disturbed_; }

 private:
  struct TimedPart {
    Range indices;
    bool challenges = false;
    bool counts = false;  // towards a trial
    Seconds kernel{};
  };

  bool FindAlternative();
  bool TriesVariant() const { return alternative_->config.variant != tuning_.best.variant; }
  bool TriesForFree() const;
  Seconds TimeOf(double indices) const;
  Seconds LoopTime() const;
  uint64_t ProbeSize(Range rest) const;
  bool Continues(Range rest) const;
  uint64_t PartSize(Range chunk, Range rest) const;
  bool Affords(uint64_t part) const;
  static void Score(Trial& trial);
  void Decide(bool won);

  Tuning tuning_;
  TunedLoop loop_;
  std::optional<Alternative> alternative_;
  std::optional<TimedPart> part_;
  Seconds busy_{};   // in this loop, the best configuration,
  double done_ = 0;  // for so many indices
  bool disturbed_ = false;
};

/// The best configuration has run for so long, which pays for trials.
void CountWork(Seconds kernel, Tuning& tuning);

/// A device that gets no work cannot trial, and may get none only because its variant is slow. So
/// each of its `variants` is made the best once, in turn. Returns whether that has changed it.
bool ShowAnotherVariant(std::span<const std::string> variants, Tuning& tuning);

}  // namespace clutil::detail
