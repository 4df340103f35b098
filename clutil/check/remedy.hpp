#pragma once

// Once a promise is known to be wrong, further runs find the one that would be right.

#include <cstddef>
#include <string>

#include "check/experiment.hpp"

namespace clutil::detail {

/// For one whose footprint is wrong although nothing was promised.
std::string RemedyForAnalysis(const GuardedCopy& guarded);

/// For the copy of that index, which is written outside its slice.
std::string RemedyForWrites(const Experiment& experiment, size_t index);

/// For one whose data outside the slice changes results.
std::string RemedyForReads(const Experiment& experiment, size_t index);

/// A byte outside its slice that a chunk is known to depend on somewhere.
uint64_t FindStrayRead(const Experiment& experiment, size_t chunk, size_t index);

}  // namespace clutil::detail
