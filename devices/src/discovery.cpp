#include "devices/discovery.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>

#include "devices/calls.hpp"
#include "devices/device_info.hpp"
#include "devices/quirks.hpp"

namespace clutil::detail {
namespace {

constexpr std::string_view kInstallAdvice =
    "Install your GPU vendor's OpenCL driver, or PoCL to run on the CPU "
    "(apt install pocl-opencl-icd). `clinfo -l` shows what the system offers.";

// NVIDIA's and AMD's own PCI queries, which older Khronos headers lack.
constexpr cl_device_info kNvidiaPciBus = 0x4008;
constexpr cl_device_info kNvidiaPciSlot = 0x4009;
constexpr cl_device_info kNvidiaPciDomain = 0x400A;
constexpr cl_device_info kAmdTopology = 0x4037;

std::string PciAddress(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("pci {:x}:{:x}:{:x}.{:x}", domain, bus, device, function);
}

std::vector<std::string> IdentitiesOf(const DeviceInfo& device) {
  const auto ask = [&](cl_device_info name, auto& value) {
    return clGetDeviceInfo(device.id, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  std::vector<std::string> identities;
  if (device.type == DeviceType::kCpu) return identities;  // selection chooses among CPU drivers

  std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{};
  if (device.Supports("cl_khr_device_uuid") && ask(CL_DEVICE_UUID_KHR, uuid) &&
      uuid != decltype(uuid){}) {
    identities.push_back(fmt::format("uuid {:02x}", fmt::join(uuid, "")));
  }
  std::array<cl_uint, 4> pci{};
  std::array<uint8_t, 24> topology{};
  if (device.Supports("cl_khr_pci_bus_info") && ask(CL_DEVICE_PCI_BUS_INFO_KHR, pci)) {
    identities.push_back(PciAddress(pci[0], pci[1], pci[2], pci[3]));
  } else if (device.Supports("cl_nv_device_attribute_query") && ask(kNvidiaPciBus, pci[1]) &&
             ask(kNvidiaPciSlot, pci[2])) {
    ask(kNvidiaPciDomain, pci[0]);
    identities.push_back(PciAddress(pci[0], pci[1], pci[2] >> 3, pci[2] & 7));
  } else if (device.Supports("cl_amd_device_attribute_query") && ask(kAmdTopology, topology)) {
    // It lacks the domain, so the GPUs of a node may share it, and processes may see different
    // ones.
    identities.push_back(PciAddress(0, topology[21], topology[22], topology[23]) +
                         VisibleAmdDevices());
    identities.push_back(PciAddress(0, topology[21], topology[22], topology[23]));
  }
  return identities;
}

Candidate Examine(cl_device_id id) {
  Candidate candidate;
  try {
    candidate.info = QueryDevice(id);
    candidate.identities = IdentitiesOf(candidate.info);
    if (!Query<cl_bool>(clGetDeviceInfo, id, CL_DEVICE_AVAILABLE)) {
      candidate.defect = "its driver says that it is not available";
    } else if (!Query<cl_bool>(clGetDeviceInfo, id, CL_DEVICE_COMPILER_AVAILABLE)) {
      candidate.defect = "its driver has no compiler";
    } else if (candidate.info.version.starts_with("OpenCL 1.0") ||
               candidate.info.version.starts_with("OpenCL 1.1")) {
      candidate.defect = "it is older than OpenCL 1.2";
    }
  } catch (const Error& error) {
    candidate.info.id = id;
    if (candidate.info.name.empty()) candidate.info.name = "unknown device";
    candidate.defect = error.what();
  }
  return candidate;
}

// A platform that is empty or broken must not hide the others, so failure gives an empty list.
template <class Id, class Call, class... Arguments>
std::vector<Id> Enumerate(Call call, Arguments... arguments) {
  cl_uint count = 0;
  if (call(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (call(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

// PoCL makes its cache folder when it starts, and offers no device if it cannot.
std::string AdviceWithoutDevices(const std::vector<cl_platform_id>& platforms) {
  const auto is_pocl = [](cl_platform_id platform) {
    std::array<char, 64> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    return std::string_view(name.data()) == "Portable Computing Language";
  };
  const std::filesystem::path folder = PoclCacheFolder();
  std::error_code ignored;
  const bool writable =
      std::filesystem::is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0;
  if (writable || std::ranges::none_of(platforms, is_pocl)) return std::string(kInstallAdvice);
  return fmt::format(
      "PoCL is installed, but cannot write its cache \"{}\". Set POCL_CACHE_DIR to a folder that "
      "you can write.",
      folder.string());
}

bool SameHardware(const Candidate& a, const Candidate& b) {
  if (a.info.id == b.info.id) return true;
  // Within one platform, devices at one address are partitions of a card.
  return a.info.platform != b.info.platform && a.defect.empty() &&
         std::ranges::find_first_of(a.identities, b.identities) != a.identities.end();
}

}  // namespace

std::vector<Candidate> WithoutDuplicates(std::vector<Candidate> candidates) {
  std::vector<Candidate> unique;
  for (Candidate& candidate : candidates) {
    const auto same = [&](const Candidate& earlier) { return SameHardware(earlier, candidate); };
    if (std::ranges::none_of(unique, same)) unique.push_back(std::move(candidate));
  }
  return unique;
}

std::vector<std::string> NamesOnHost(std::span<const Candidate> candidates) {
  std::vector<std::string> names;
  std::map<std::string, int> namesakes;
  for (const Candidate& candidate : candidates) {
    const std::string& name =
        candidate.identities.empty() ? candidate.info.name : candidate.identities[0];
    names.push_back(fmt::format("{} {}", name, namesakes[name]++));
  }
  return names;
}

std::vector<Candidate> DiscoverDevices() {
  // Loaders and drivers initialise on first use, and not all of them survive two first callers.
  static std::mutex first_use;
  const std::scoped_lock lock(first_use);

  const auto platforms = Enumerate<cl_platform_id>(clGetPlatformIDs);
  if (platforms.empty()) {
    throw Error(fmt::format("no OpenCL platform found. {}", kInstallAdvice),
                CL_PLATFORM_NOT_FOUND_KHR);
  }
  constexpr cl_device_type kTypes =
      CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
  std::vector<Candidate> candidates;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id id : Enumerate<cl_device_id>(clGetDeviceIDs, platform, kTypes)) {
      candidates.push_back(Examine(id));
    }
  }
  if (candidates.empty()) {
    throw Error(fmt::format("no OpenCL platform has a device. {}", AdviceWithoutDevices(platforms)),
                CL_DEVICE_NOT_FOUND);
  }
  return WithoutDuplicates(std::move(candidates));
}

}  // namespace clutil::detail
