#include "devices/host_device.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <fstream>

namespace clutil::detail {

Device HostDevice::Make() {
  Device device;
  device.info_ = std::make_shared<const DeviceInfo>(
      DeviceInfo{.name = "host", .compute_units = UsableCores(), .shares_host_memory = true});
  return device;
}

uint32_t UsableCores(const std::filesystem::path& quota_file) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  auto cores = static_cast<uint64_t>(CPU_COUNT(&allowed));
  uint64_t quota = 0;
  uint64_t period = 0;
  if (std::ifstream(quota_file) >> quota >> period && period > 0)
    cores = std::min(cores, (quota + period - 1) / period);
  return static_cast<uint32_t>(std::max<uint64_t>(cores, 1));
}

uint64_t ThreadStackBytes() {
  pthread_attr_t attributes;
  size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

}  // namespace clutil::detail
