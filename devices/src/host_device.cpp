#include "devices/src/host_device.hpp"

#include <sched.h>

#include <algorithm>

namespace clutil::detail {

Device HostDevice::Make() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  Device device;
  device.info_ = std::make_shared<const DeviceInfo>(DeviceInfo{
      .name = "host",
      .compute_units = static_cast<uint32_t>(std::max(CPU_COUNT(&allowed), 1)),
      .shares_host_memory = true,
  });
  return device;
}

}  // namespace clutil::detail
