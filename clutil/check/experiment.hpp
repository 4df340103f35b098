#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "check/sandbox.hpp"

namespace clutil::detail {

/// A launch, cut awkwardly, that can be run again and again on data of the check's choosing.
class Experiment {
 public:
  /// A byte of a copy, by its position among them.
  struct Spot {
    size_t guarded;
    uint64_t byte;
  };

  Experiment(const Launch& launch, const DeviceAssignment& assignment, const Target& target);

  const Launch& launch() const { return launch_; }
  Range indices() const { return indices_; }
  const std::vector<Range>& chunks() const { return chunks_; }
  const std::vector<GuardedCopy>& copies() const { return copies_; }
  const Sandbox& sandbox() const { return sandbox_; }
  /// What a chunk makes of the true data. It is run once.
  const Snapshot& Reference(size_t chunk) const;

  Snapshot Initial() const;
  Snapshot Given() const;
  /// With wrong data in the `spoilt` bytes of each copy.
  Snapshot Poisoned(GuardedCopy::Poison poison,
                    const std::function<RangeSet(size_t guarded)>& spoilt) const;
  /// The first result of these indices that differs between two runs.
  std::optional<Spot> FindDifference(const Snapshot& a, const Snapshot& b, Range indices,
                                     size_t ignored = SIZE_MAX) const;
  /// Whether either poison in these bytes of one copy changes a chunk's results, other
  /// than those of a reduction that is itself poisoned.
  bool DependsOn(size_t chunk, size_t guarded, const RangeSet& bytes) const;

 private:
  const Launch& launch_;
  Range indices_;
  std::vector<Range> chunks_;
  std::vector<GuardedCopy> copies_;
  Sandbox sandbox_;
  mutable std::vector<std::optional<Snapshot>> references_;
};

inline constexpr GuardedCopy::Poison kPoisons[] = {GuardedCopy::Poison::kLow,
                                                   GuardedCopy::Poison::kHigh};

}  // namespace clutil::detail
