#include <map>

#include "command/child.hpp"
#include "command/commands.hpp"
#include "command/files.hpp"
#include "command/layers.hpp"
#include "devices/calls.hpp"
#include "devices/discovery.hpp"

namespace clutil::tools {
namespace {

// It starts no driver's devices, which can take as long as a short program.
bool SeesVirtualPlatform() {
  cl_platform_id platform = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) detail::DiscoverDevices();  // says why
  return detail::QueryText(clGetPlatformInfo, platform, CL_PLATFORM_NAME) ==
         detail::kVirtualPlatform;
}

}  // namespace

void RunOnAllDevices(bool report, std::vector<std::string> command) {
  std::map<std::string, std::string> variables{
      {"OPENCL_LAYERS", LayersWith(VirtualDevicePath(), LayerPlace::kHighest)}};
  if (report) variables["CLUTIL_RUN_REPORT"] = "1";
  SetVariables(variables);
  if (!SeesVirtualPlatform()) RefuseLoader("`clutil run`");
  SetVariables(variables);  // ocl-icd cuts the list of layers up where it stands
  Become(std::move(command));
}

}  // namespace clutil::tools
