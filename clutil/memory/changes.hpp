#pragma once

#include <cstddef>

#include "footprint/atomic_op.hpp"
#include "launch/host_bytes.hpp"

namespace clutil::detail {

/// Gives `merged` what a device has done to its copy, which was `before` and is now `after`. With
/// no `reduction` those are the bytes that differ. Otherwise all three hold whole integers.
void MergeChanges(AtomicOp reduction, const std::byte* before, const std::byte* after,
                  std::byte* merged, size_t count);

/// Copies to an array the bytes that differ, and writes no other. All three are indexed alike.
void ApplyChanges(const std::byte* before, const std::byte* after, const HostBytes& array);

}  // namespace clutil::detail
