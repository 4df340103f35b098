#pragma once

#include <string_view>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

DeviceInfo QueryDevice(cl_device_id id);

/// "cpu", "gpu" or "accelerator".
std::string_view TypeName(DeviceType type);

}  // namespace clutil::detail
