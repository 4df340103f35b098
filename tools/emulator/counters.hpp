#pragma once

#include <clutil/devices/opencl.hpp>
#include <cstdint>
#include <optional>

namespace emulator {

/// What an emulated device has been asked to do since the process began.
struct Counters {
  uint64_t launches = 0;
  uint64_t items = 0;
  uint64_t bytes_up = 0;
  uint64_t bytes_down = 0;
  uint64_t allocations = 0;   ///< Buffers, except those around host memory.
  uint64_t device_bytes = 0;  ///< The most that those have held at once since the last query.
  uint64_t pinned_bytes = 0;  ///< The same for pinned buffers.
  uint64_t builds = 0;        ///< From source.
};

/// The `clGetDeviceInfo` query for them, from a range that Khronos has not given out.
inline constexpr cl_device_info kCountersQuery = 0x7E570001;

/// Nothing for a real device.
inline std::optional<Counters> CountersOf(cl_device_id device) {
  Counters counters;
  const cl_int status =
      clGetDeviceInfo(device, kCountersQuery, sizeof counters, &counters, nullptr);
  return status == CL_SUCCESS ? std::optional(counters) : std::nullopt;
}

}  // namespace emulator
