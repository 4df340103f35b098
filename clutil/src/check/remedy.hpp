#pragma once

// Once a declaration is known to be wrong, further runs find the one that would be right.

#include <cstddef>
#include <string>

#include "clutil/src/check/experiment.hpp"

namespace clutil::detail {

/// For a specimen that is written outside its slice.
std::string RemedyForWrites(const Experiment& experiment, size_t specimen);

/// For a specimen whose data outside the slice changes results.
std::string RemedyForReads(const Experiment& experiment, size_t specimen);

/// A byte outside its slice that a chunk is known to depend on somewhere.
uint64_t FindStrayRead(const Experiment& experiment, size_t chunk, size_t specimen);

}  // namespace clutil::detail
