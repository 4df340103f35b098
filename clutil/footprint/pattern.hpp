#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/range_set.hpp"

namespace clutil::detail {

/// The bytes of `hull` that lie in runs, one of which begins at `phase`. A `pitch` of 0 means all.
struct StridedSet {
  Range hull;
  uint64_t run = 0;
  uint64_t pitch = 0;
  uint64_t phase = 0;

  RangeSet Runs() const;
};

/// The bytes of an array that each index of a loop may touch, in closed form.
///
/// Every `unit` indices from the loop's start make one position p. Of the `positions`, each touches
/// at most the bytes from `low` up to `high` beyond `stride * p + staircase(p)`, within `bounds`.
struct AccessPattern {
  /// `rise * floor((slope * p + c) / period)`, for some c from `early` to `late`.
  struct Staircase {
    int64_t rise = 0;
    int64_t slope = 0;
    int64_t period = 1;
    int64_t early = 0;
    int64_t late = 0;

    friend bool operator==(const Staircase&, const Staircase&) = default;
  };

  Range loop;
  uint64_t unit = 1;
  Range positions;  ///< They go on beyond the loop where its last group does.
  int64_t stride = 0;
  Staircase staircase{};
  int64_t low = 0;
  int64_t high = 0;
  Range bounds;
  /// As in `StridedSet`, for position 0.
  uint64_t run = 0;
  uint64_t pitch = 0;
  uint64_t phase = 0;
  /// It is this wide only because an index is not understood.
  bool anywhere = false;

  /// All `bytes`, for every index.
  static AccessPattern Constant(Range loop, Range bytes);

  Range HullOf(Range indices) const;
  StridedSet SetOf(Range indices) const;

  friend bool operator==(const AccessPattern&, const AccessPattern&) = default;
};

using AccessPatterns = std::vector<AccessPattern>;

Range HullOf(std::span<const AccessPattern> patterns, Range indices);
/// Every run of every pattern, so the caller must bound their number.
RangeSet BytesOf(std::span<const AccessPattern> patterns, Range indices);

/// Adds a pattern, or widens one that is like it. The list stays short.
void Include(AccessPatterns& patterns, const AccessPattern& pattern);

/// Whether the hulls of any two chunks are apart, if chunks begin at multiples of `grain`.
bool HullsAreDisjoint(std::span<const AccessPattern> patterns, uint64_t grain);
/// The same for their `BytesOf`, which may interleave as the columns of a matrix do.
bool BytesAreDisjoint(std::span<const AccessPattern> patterns, uint64_t grain);

}  // namespace clutil::detail
