#include <fmt/format.h>

#include <cstdlib>

#include "clutil/devices/error.hpp"
#include "command/child.hpp"
#include "command/commands.hpp"
#include "command/files.hpp"
#include "command/layers.hpp"
#include "devices/discovery.hpp"

namespace clutil::tools {
namespace {

// A loader skips what it cannot load, and the program would pass its tests on the wrong devices.
DeviceInfo FirstEmulatedDevice() {
  std::vector<detail::Candidate> devices;
  try {
    devices = detail::DiscoverDevices();
  } catch (const Error& error) {
    if (error.status() == CL_DEVICE_NOT_FOUND) throw;  // PoCL is there, and this says what it lacks
    throw Error("emulated devices run on PoCL, which is missing (apt install pocl-opencl-icd)");
  }
  if (devices.front().info.name.starts_with("emulated ")) return devices.front().info;
  RefuseLoader("emulation");
}

}  // namespace

void Emulate(const std::string& machine, std::vector<std::string> command) {
  const MachineFile file = OpenMachine(machine);
  const std::vector<const char*> drivers(file.machine.devices.size(), "pthread");
  const std::string layers = LayersWith(EmulatorPath(), LayerPlace::kLowest);
  std::map<std::string, std::string> variables{
      {"CLUTIL_EMULATED_MACHINE", file.path},
      {"OPENCL_LAYERS", EmulatorPath()},
      {"OCL_ICD_VENDORS", "pocl.icd"},
      {"POCL_DEVICES", fmt::format("{}", fmt::join(drivers, " "))}};
  SetVariables(variables);
  // PoCL compiles for each new group size, which no modelled device does. But the code that
  // PoCL 7.1 makes for all sizes at once can crash.
  if (std::strtol(FirstEmulatedDevice().driver_version.c_str(), nullptr, 10) < 6)
    variables["POCL_WORK_GROUP_SPECIALIZATION"] = "0";
  variables["OPENCL_LAYERS"] = layers;  // only now, as one above it may hide its devices
  SetVariables(variables);
  Become(std::move(command));
}

}  // namespace clutil::tools
