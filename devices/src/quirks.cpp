#include "devices/quirks.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "devices/declared_work.hpp"

namespace clutil::detail {
namespace {

// Older Khronos headers lack it.
constexpr cl_mem_flags kForceHostMemoryIntel = 1 << 20;

std::string Variables(std::initializer_list<const char*> names) {
  std::string all;
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) all.append(name).append("=").append(value) += '\n';
  }
  return all;
}

}  // namespace

Quirks QuirksOf(const DeviceInfo& device) {
  const bool cpu = device.type == DeviceType::kCpu;
  const bool pocl = device.platform_name == "Portable Computing Language";
  const bool pocl_basic =
      pocl && (device.name.starts_with("basic") || device.name.starts_with("cpu-minimal"));
  // Its version names the driver that runs the kernels, whatever a layer says of the device's type.
  const auto runs_on = [&](const char* driver) {
    return device.version.find(driver) != std::string::npos;
  };
  const bool pocl_threads = pocl && (cpu || runs_on("HSTR: pthread") || runs_on("HSTR: cpu"));
  const bool overlap_aborts =
      pocl_threads && std::strtol(device.driver_version.c_str(), nullptr, 10) < 7;
  const bool nvidia = device.platform_name.starts_with("NVIDIA");
  const bool oclgrind = device.platform_name == "Oclgrind";
  const bool intel_gpu =
      device.type == DeviceType::kGpu && device.platform_name.starts_with("Intel");
  const bool rocm = !cpu && device.platform_name.starts_with("AMD Accelerated");
  return {
      .waits_spin = nvidia || intel_gpu,
      .synchronous = pocl_basic || oclgrind,
      .one_thread_in_all = oclgrind,
      .needs_own_binary = pocl_basic || overlap_aborts,
      .kernels_take_turns = overlap_aborts && !pocl_basic,
      .coherent_host_memory = cpu && pocl,
      .borrows_sub_devices = cpu && pocl && !pocl_basic,
      .binaries_are_dear = pocl,
      .compiles_at_launch = pocl_threads,
      .takes_declared_work = device.Supports(kDeclaredWorkExtension),
      .idle_local_bytes = nvidia ? 1U : 0U,
      .id_limit = nvidia || device.address_bits < 64 ? uint64_t{1} << 31
                  : intel_gpu                        ? uint64_t{1} << 32
                                                     : UINT64_MAX,
      .launch_limit = rocm || intel_gpu ? UINT32_MAX : UINT64_MAX,
      .groups_share_a_stack = pocl_threads,
      .wrapping_unit = intel_gpu ? 64U : 1U,
      .pinning_flags =
          device.Supports("cl_intel_mem_force_host_memory") ? kForceHostMemoryIntel : 0,
  };
}

// PoCL reports what it tells clang, and refuses that as an option.
std::string OptionsAsGiven(std::string reported) {
  boost::replace_all(reported, "-fdenormal-fp-math=positive-zero", "-cl-denorms-are-zero");
  boost::replace_all(reported, "-debug-info-kind=limited -dwarf-version=4 -debugger-tuning=gdb",
                     "-g");
  boost::replace_all(reported, "-debug-info-kind=limited -dwarf-version=5 -debugger-tuning=gdb",
                     "-g");
  return reported;
}

std::filesystem::path PoclCacheFolder() {
  if (const char* chosen = std::getenv("POCL_CACHE_DIR")) return chosen;
  const char* const caching = std::getenv("POCL_KERNEL_CACHE");
  const char* const own = caching == nullptr || *caching == '1' ? "pocl/kcache" : "pocl/uncached";
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches != '\0')
    return std::filesystem::path(caches) / own;
  const char* const home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home + std::string("/.cache") : "/tmp") / own;
}

std::string VisibleAmdDevices() {
  return Variables({"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"});
}

std::string OptionsFromEnvironment() {
  return Variables({"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                    "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_LINK_OPTIONS",
                    "AMD_OCL_LINK_OPTIONS_APPEND", "IGC_ExtraOCLOptions", "InjectApiBuildOptions",
                    "InjectInternalBuildOptions", "OCLGRIND_BUILD_OPTIONS"});
}

}  // namespace clutil::detail
