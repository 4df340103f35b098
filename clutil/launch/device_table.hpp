#pragma once

#include <cstdint>
#include <vector>

#include "clutil/devices/device.hpp"
#include "devices/quirks.hpp"

namespace clutil::detail {

/// What a launch must know of a device.
struct DeviceLimits {
  Device device;
  Quirks quirks;
  uint64_t capacity = 0;  ///< The bytes that the library may allocate on it.
};

/// The devices of a runtime.
struct DeviceTable {
  std::vector<Device> devices;  ///< Those of OpenCL.
  /// One for each of those, and then one for the host if it may be used and no device is a CPU.
  std::vector<DeviceLimits> limits{};
};

}  // namespace clutil::detail
