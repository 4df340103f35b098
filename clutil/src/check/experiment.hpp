#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "clutil/src/check/sandbox.hpp"

namespace clutil::detail {

/// A launch, cut awkwardly, that can be run again and again on data of the check's choosing.
class Experiment {
 public:
  /// A byte of a specimen, by its position among them.
  struct Spot {
    size_t specimen;
    uint64_t byte;
  };

  Experiment(const Launch& launch, const Posting& posting, const Target& target);

  const Launch& launch() const { return launch_; }
  Range indices() const { return indices_; }
  const std::vector<Range>& chunks() const { return chunks_; }
  const std::vector<Specimen>& specimens() const { return specimens_; }
  const Sandbox& sandbox() const { return sandbox_; }
  /// What a chunk makes of the true data. It is run once.
  const Snapshot& Reference(size_t chunk) const;

  Snapshot Initial() const;
  /// With wrong data everywhere but in `kept` of each specimen.
  Snapshot Poisoned(Specimen::Poison poison,
                    const std::function<Range(size_t specimen)>& kept) const;
  /// The first result of these indices that differs between two runs.
  std::optional<Spot> FindDifference(const Snapshot& a, const Snapshot& b, Range indices) const;
  /// Whether either poison in these bytes of one specimen changes a chunk's results.
  bool DependsOn(size_t chunk, size_t specimen, std::initializer_list<Range> bytes) const;

 private:
  const Launch& launch_;
  Range indices_;
  std::vector<Range> chunks_;
  std::vector<Specimen> specimens_;
  Sandbox sandbox_;
  mutable std::vector<std::optional<Snapshot>> references_;
};

inline constexpr Specimen::Poison kPoisons[] = {Specimen::Poison::kLow, Specimen::Poison::kHigh};

}  // namespace clutil::detail
