#pragma once

// The one platform and its one device.

#include "virtual_device/entry.hpp"

namespace virtual_device {

cl_platform_id ThePlatform();
cl_device_id TheDevice();

/// Each refuses the call unless it means ours. A null platform does.
void RequirePlatform(cl_platform_id platform);
void RequireDevice(cl_device_id device);
void RequireDeviceType(cl_device_type type);
/// The same for a list, which may be absent.
void RequireDevices(cl_uint count, const cl_device_id* devices);

/// What the device answers to a query whose answer is a number.
uint64_t DeviceLimit(cl_device_info name);

inline constexpr cl_command_queue_properties kQueueProperties =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

}  // namespace virtual_device
