#pragma once

#include <span>

#include "clutil/src/memory/placement.hpp"

namespace clutil::detail {

/// One device's copy of a `Scattered` array.
struct ScatteredCopy {
  Worker* worker;
  const Placement* placement;  ///< Null for that of C++, which is:
  const std::byte* host = nullptr;
};

/// Copies to `merged` the bytes of `after` that differ from `before`.
void KeepChanges(const std::byte* before, const std::byte* after, std::byte* merged, size_t count);

/// Brings into the array every byte that differs from it in any of the copies. Each copy is
/// downloaded once, and the host needs only a few blocks of memory beside the array. Throws
/// `OutputsLost`, and sets `changed` as soon as the array is.
void MergeScattered(const SlicedArray& array, std::span<const ScatteredCopy> copies, bool& changed);

}  // namespace clutil::detail
