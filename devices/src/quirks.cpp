#include "devices/src/quirks.hpp"

#include <cstdlib>

namespace clutil::detail {

Quirks QuirksOf(const DeviceInfo& device) {
  const bool cpu = device.type == DeviceType::kCpu;
  const bool pocl = device.platform_name == "Portable Computing Language";
  const bool pocl_basic =
      pocl && (device.name.starts_with("basic") || device.name.starts_with("cpu-minimal"));
  const bool emulated = pocl && device.name.starts_with("emulated ");
  const bool overlap_aborts =
      pocl && (cpu || emulated) && std::strtol(device.driver_version.c_str(), nullptr, 10) < 7;
  const bool nvidia = device.platform_name.starts_with("NVIDIA");
  const bool oclgrind = device.platform_name == "Oclgrind";
  return {
      .waits_spin = nvidia,
      .synchronous = pocl_basic || oclgrind,
      .one_thread_in_all = oclgrind,
      .needs_own_binary = pocl_basic || overlap_aborts,
      .kernels_take_turns = overlap_aborts && !pocl_basic,
      .coherent_host_memory = cpu && pocl,
      .borrows_sub_devices = cpu && pocl && !pocl_basic,
      .emulated = emulated,
      .idle_local_bytes = nvidia ? 1U : 0U,
      .id_limit = nvidia || device.address_bits < 64 ? uint64_t{1} << 31 : UINT64_MAX,
  };
}

}  // namespace clutil::detail
