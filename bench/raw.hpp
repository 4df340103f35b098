#pragma once

// Plain OpenCL, which the library is measured against.

#include <clutil/clutil.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

inline void Check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL status " + std::to_string(status));
}

template <class... Arguments>
void SetArguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (Check(clSetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
}

inline clutil::Handle<cl_mem> MakeBuffer(const clutil::Device& device, cl_mem_flags flags,
                                         size_t bytes, void* host = nullptr) {
  cl_int status = CL_SUCCESS;
  auto buffer =
      clutil::Handle<cl_mem>::Adopt(clCreateBuffer(device.context(), flags, bytes, host, &status));
  Check(status);
  return buffer;
}

/// A queue without profiling, as a program that only wants results would make.
inline clutil::Handle<cl_command_queue> MakeQueue(const clutil::Device& device) {
  cl_int status = CL_SUCCESS;
  auto queue = clutil::Handle<cl_command_queue>::Adopt(
      clCreateCommandQueue(device.context(), device.id(), 0, &status));
  Check(status);
  return queue;
}

/// Launches with groups of the driver's choice, and waits.
inline void Launch(cl_command_queue queue, cl_kernel kernel, const std::vector<size_t>& global) {
  Check(clEnqueueNDRangeKernel(queue, kernel, static_cast<cl_uint>(global.size()), nullptr,
                               global.data(), nullptr, 0, nullptr, nullptr));
  Check(clFinish(queue));
}

}  // namespace bench
