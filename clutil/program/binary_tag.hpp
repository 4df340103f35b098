#pragma once

#include <cstddef>
#include <memory>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

/// A number that tells a device's binaries from those of every other device that has programs in
/// this process; see `Quirks::needs_own_binary`. It is the lowest free one, so that each run of a
/// program finds the last one's binaries in the caches.
struct BinaryTag {
  /// By the address of a runtime's own object, as two runtimes may adopt one device.
  static std::shared_ptr<const BinaryTag> Of(const Device& device);

  const Device* device;
  size_t number;
};

}  // namespace clutil::detail
