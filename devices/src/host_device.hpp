#pragma once

#include <cstdint>
#include <filesystem>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

/// The host's cores, where no OpenCL device stands for them. It has neither an id nor a context.
struct HostDevice {
  static Device Make();
  static bool Is(const Device& device) { return device.id() == nullptr; }
};

/// Those that the process may run on, as far as its control group lets it keep them busy.
uint32_t UsableCores(const std::filesystem::path& quota_file = "/sys/fs/cgroup/cpu.max");

/// The stack of a thread that asks for no particular size, as a driver's do not.
uint64_t ThreadStackBytes();

}  // namespace clutil::detail
