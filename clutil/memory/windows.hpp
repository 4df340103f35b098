#pragma once

#include <memory>

#include "memory/placement.hpp"

namespace clutil::detail {

/// The window that an `Array` already has on a device, if it suits the kernel and covers `needed`.
/// Null for other arrays, on a device that shares host memory, and for isolated queues.
std::shared_ptr<const Window> FindWindow(const Placement::Request& needed);

/// The same, but opens one if need be: for the whole array where the device has room, or else for
/// `needed` and a margin. Without room for that either, the array streams like any other.
/// Any other array gets one, for this loop alone, only if its chunks are interleaved.
std::shared_ptr<const Window> ObtainWindow(const Placement::Request& needed);

}  // namespace clutil::detail
