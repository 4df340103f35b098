#pragma once

#include "clutil/devices/device.hpp"

namespace clutil::detail {

/// The host's cores, where no OpenCL device stands for them. It has neither an id nor a context.
struct HostDevice {
  static Device Make();
  static bool Is(const Device& device) { return device.id() == nullptr; }
};

}  // namespace clutil::detail
