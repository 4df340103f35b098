#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "clutil/devices/error.hpp"
#include "devices/src/discovery.hpp"
#include "tools/command/child.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/files.hpp"

namespace clutil::tools {
namespace {

// The first layer is the nearest to the driver. An outer `emulate` gives way to this one.
std::string Layers() {
  std::string layer = EmulatorPath();
  if (!std::filesystem::exists(layer) || layer.find(':') != std::string::npos) {
    throw Error(fmt::format("the emulator \"{}\" is missing, or has a colon in its path", layer));
  }
  const char* const others = std::getenv("OPENCL_LAYERS");
  if (others == nullptr || *others == '\0') return layer;
  return std::string_view(others).starts_with(layer) ? others : layer + ':' + others;
}

// A loader skips what it cannot load, and the program would pass its tests on the wrong devices.
DeviceInfo FirstEmulatedDevice() {
  std::vector<detail::Candidate> devices;
  try {
    devices = detail::DiscoverDevices();
  } catch (const Error&) {
    throw Error("emulated devices run on PoCL, which is missing (apt install pocl-opencl-icd)");
  }
  if (devices.front().info.name.starts_with("emulated ")) return devices.front().info;
  throw Error(
      "this OpenCL loader does not load layers; emulation needs ocl-icd 2.3 or later "
      "(apt install ocl-icd-libopencl1), ahead of any vendor's libOpenCL.so");
}

}  // namespace

void Emulate(const std::string& machine, std::vector<std::string> command) {
  const MachineFile file = OpenMachine(machine);
  const std::vector<const char*> drivers(file.machine.devices.size(), "pthread");
  std::map<std::string, std::string> variables{
      {"CLUTIL_EMULATED_MACHINE", file.path},
      {"OPENCL_LAYERS", Layers()},
      {"OCL_ICD_VENDORS", "pocl.icd"},
      {"POCL_DEVICES", fmt::format("{}", fmt::join(drivers, " "))}};
  SetVariables(variables);
  // PoCL compiles for each new group size, which no modelled device does. But the code that
  // PoCL 7.1 makes for all sizes at once can crash.
  if (std::strtol(FirstEmulatedDevice().driver_version.c_str(), nullptr, 10) < 6)
    variables["POCL_WORK_GROUP_SPECIALIZATION"] = "0";
  SetVariables(variables);  // ocl-icd cuts the list of layers up where it stands
  execvp(command.front().c_str(), ArgumentVector(command).data());
  throw CannotRun(command.front(), errno);
}

}  // namespace clutil::tools
