#pragma once

#include "clutil/compat/info.hpp"

namespace clutil::compat {

clUtil::DeviceInfo InfoOf(cl_device_id device);
clUtil::PlatformInfo InfoOf(cl_platform_id platform);

}  // namespace clutil::compat
