#pragma once

#include <span>

#include "clutil/src/memory/placement.hpp"

namespace clutil::detail {

/// One device's copy of a `Scattered` array.
struct ScatteredCopy {
  Worker* worker;
  const Placement* placement;
};

/// Brings into the array every byte that differs from it in any of the copies. Each copy is
/// downloaded once, and the host needs only a few blocks of memory beside the array.
void MergeScattered(const SlicedArray& array, std::span<const ScatteredCopy> copies);

}  // namespace clutil::detail
