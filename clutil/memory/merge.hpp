#pragma once

#include <span>

#include "memory/placement.hpp"

namespace clutil::detail {

/// A device failed while its whole outputs were brought home.
struct OutputsLost {
  size_t device;
  Error fault;
};

/// One device's copy of an array whose changes are merged.
struct DeviceCopy {
  QueueSet* queues;
  Range writes;                ///< The bytes that it may have changed.
  const Placement* placement;  ///< Null for that of C++, which has the first of those at:
  const std::byte* host = nullptr;
};

/// Brings into the array what each of the copies has changed. Each copy is
/// downloaded once, and the host needs only a few blocks of memory beside the array. Throws
/// `OutputsLost`, and sets `changed` as soon as the array is.
void MergeCopies(const SlicedArray& array, std::span<const DeviceCopy> copies, bool& changed);

}  // namespace clutil::detail
