// Features that are not modelled. They fail as on a device that lacks them, and say why.

#include <cstdio>
#include <string_view>

#include "emulator/state.hpp"

namespace emulator {
namespace {

cl_int Refuse(const char* what, cl_int status = CL_INVALID_OPERATION) {
  std::fprintf(stderr, "clutil emulate: %s are not modelled\n", what);
  return status;
}

constexpr auto kSharedMemory = [](auto...) { return Refuse("shared virtual memory commands"); };

// Commands that come by address would pass the layer by.
void* GetExtension(cl_platform_id platform, const char* name) {
  const std::string_view text = name != nullptr ? name : "";
  if (text.starts_with("clEnqueue") || text.find("Command") != std::string_view::npos) {
    Refuse("the commands of extensions");
    return nullptr;
  }
  return Shared().cl.clGetExtensionFunctionAddressForPlatform(platform, name);
}

}  // namespace

void InstallRefusals(cl_icd_dispatch& table) {
  table.clCreateSubDevices = [](auto...) { return Refuse("sub-devices", CL_INVALID_VALUE); };
  table.clEnqueueNativeKernel = [](auto...) { return Refuse("native kernels"); };
  table.clCreatePipe = [](auto, auto, auto, auto, auto, cl_int* status) -> cl_mem {
    return Failed(Refuse("pipes"), status);
  };
  table.clSVMAlloc = [](auto...) -> void* { return Failed(kSharedMemory(), nullptr); };
  table.clEnqueueSVMFree = kSharedMemory;
  table.clEnqueueSVMMap = kSharedMemory;
  table.clEnqueueSVMMemcpy = kSharedMemory;
  table.clEnqueueSVMMemFill = kSharedMemory;
  table.clEnqueueSVMMigrateMem = kSharedMemory;
  table.clEnqueueSVMUnmap = kSharedMemory;
  table.clGetExtensionFunctionAddressForPlatform = GetExtension;
}

}  // namespace emulator
