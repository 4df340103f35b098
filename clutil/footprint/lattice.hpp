#pragma once

// Bytes that are certainly touched.

#include <optional>
#include <vector>

#include "footprint/evaluator.hpp"

namespace clutil::detail::footprint {

/// Runs of bytes that begin at `first` plus any multiples of each step's stride below its count.
struct Lattice {
  struct Step {
    Wide stride;
    Wide count;

    friend bool operator==(const Step&, const Step&) = default;
  };

  Wide first = 0;
  Wide run = 0;
  std::vector<Step> steps;  ///< By stride. The least is longer than the run.

  /// The byte after the last.
  Wide end() const;
};

/// The bytes of a certain case. Nothing if they are too irregular.
std::optional<Lattice> LatticeOf(const Evaluator::Case& one);

/// The longest stretch without a gap that they make together.
Range LongestRun(std::vector<Lattice> lattices);

}  // namespace clutil::detail::footprint
