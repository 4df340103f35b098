// What the ICD loader sees of the virtual device.

#include <CL/cl_layer.h>

#include "virtual_device/entry.hpp"

namespace virtual_device {
namespace {

/// Converts to any entry. A driver must never get to see our handles.
struct Unsupported {
  template <class Result, class... Arguments>
  using Pointer = Result (*)(Arguments...);

  template <class Result, class... Arguments>
  operator Pointer<Result, Arguments...>() const {  // NOLINT(google-explicit-constructor)
    return [](Arguments... arguments) -> Result {
      if constexpr (std::is_same_v<Result, cl_int>) {
        return CL_INVALID_OPERATION;
      } else {
        const auto last = std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
        if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
          if (last != nullptr) *last = CL_INVALID_OPERATION;
        }
        return Result();
      }
    };
  }
};

// Extensions, later versions of OpenCL, and what a device of version 1.2 may lack.
void InstallUnsupported(cl_icd_dispatch& table) {
  const auto refuse = [](auto&... entries) { ((entries = Unsupported()), ...); };
  refuse(
      table.clSetCommandQueueProperty, table.clEnqueueNativeKernel,
      table.clGetExtensionFunctionAddress, table.clGetExtensionFunctionAddressForPlatform,
      table.clCreateFromGLBuffer, table.clCreateFromGLTexture2D, table.clCreateFromGLTexture3D,
      table.clCreateFromGLRenderbuffer, table.clGetGLObjectInfo, table.clGetGLTextureInfo,
      table.clEnqueueAcquireGLObjects, table.clEnqueueReleaseGLObjects, table.clGetGLContextInfoKHR,
      table.clCreateSubDevicesEXT, table.clRetainDeviceEXT, table.clReleaseDeviceEXT,
      table.clCreateEventFromGLsyncKHR, table.clCreateFromGLTexture, table.clCreateFromEGLImageKHR,
      table.clEnqueueAcquireEGLObjectsKHR, table.clEnqueueReleaseEGLObjectsKHR,
      table.clCreateEventFromEGLSyncKHR, table.clCreatePipe, table.clGetPipeInfo, table.clSVMAlloc,
      table.clSVMFree, table.clEnqueueSVMFree, table.clEnqueueSVMMemcpy, table.clEnqueueSVMMemFill,
      table.clEnqueueSVMMap, table.clEnqueueSVMUnmap, table.clCreateSamplerWithProperties,
      table.clSetKernelArgSVMPointer, table.clSetKernelExecInfo, table.clGetKernelSubGroupInfoKHR,
      table.clCloneKernel, table.clCreateProgramWithIL, table.clEnqueueSVMMigrateMem,
      table.clGetDeviceAndHostTimer, table.clGetHostTimer, table.clGetKernelSubGroupInfo,
      table.clSetDefaultDeviceCommandQueue, table.clSetProgramReleaseCallback,
      table.clSetProgramSpecializationConstant, table.clCreateBufferWithProperties,
      table.clCreateImageWithProperties, table.clSetContextDestructorCallback);
}

void GetLayerInfo(cl_layer_info name, Reply reply) {
  Require(name == CL_LAYER_API_VERSION, CL_INVALID_VALUE);
  reply(cl_layer_api_version{CL_LAYER_API_VERSION_100});
}

}  // namespace
}  // namespace virtual_device

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void* param_value, size_t* param_value_size_ret) {
  const decltype(&clGetLayerInfo) entry = virtual_device::Entry<virtual_device::GetLayerInfo>();
  return entry(param_name, param_value_size, param_value, param_value_size_ret);
}

extern "C" cl_int clInitLayer(cl_uint /*num_entries*/, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table{};
  if (table.clGetPlatformIDs != nullptr) return CL_INVALID_OPERATION;  // it is listed twice
  virtual_device::CallBelow(*target_dispatch);
  for (const auto install : {virtual_device::InstallUnsupported, virtual_device::InstallDevice,
                             virtual_device::InstallContexts, virtual_device::InstallQueues,
                             virtual_device::InstallEvents, virtual_device::InstallMemory,
                             virtual_device::InstallBufferCommands, virtual_device::InstallImages,
                             virtual_device::InstallImageCommands, virtual_device::InstallSamplers,
                             virtual_device::InstallPrograms, virtual_device::InstallKernels,
                             virtual_device::InstallLaunches}) {
    install(table);
  }
  *num_entries_ret = sizeof table / sizeof(void*);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
