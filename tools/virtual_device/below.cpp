// The OpenCL functions as this layer's own code sees them. The loader's would lead back to it.

#include <boost/callable_traits/args.hpp>
#include <boost/callable_traits/return_type.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include "virtual_device/entry.hpp"

namespace virtual_device {
namespace {

const cl_icd_dispatch* below = nullptr;

}  // namespace

void CallBelow(const cl_icd_dispatch& table) { below = &table; }

}  // namespace virtual_device

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
#define CLUTIL_PARAMETER(unused, index, name) \
  std::tuple_element_t<index, boost::callable_traits::args_t<decltype(name)>> argument##index

// Defines a function of so many parameters, with the types that the header has declared.
#define CLUTIL_FORWARD(name, count)                                            \
  boost::callable_traits::return_type_t<decltype(name)> name(                  \
      BOOST_PP_ENUM(count, CLUTIL_PARAMETER, name)) {                          \
    return virtual_device::below->name(BOOST_PP_ENUM_PARAMS(count, argument)); \
  }

extern "C" {
CLUTIL_FORWARD(clBuildProgram, 6)
CLUTIL_FORWARD(clCompileProgram, 9)
CLUTIL_FORWARD(clCreateBuffer, 5)
CLUTIL_FORWARD(clCreateCommandQueue, 4)
CLUTIL_FORWARD(clCreateContext, 6)
CLUTIL_FORWARD(clCreateImage, 6)
CLUTIL_FORWARD(clCreateKernel, 3)
CLUTIL_FORWARD(clCreateProgramWithBinary, 7)
CLUTIL_FORWARD(clCreateProgramWithSource, 5)
CLUTIL_FORWARD(clCreateSampler, 5)
CLUTIL_FORWARD(clCreateSubBuffer, 5)
CLUTIL_FORWARD(clCreateSubDevices, 5)
CLUTIL_FORWARD(clEnqueueFillBuffer, 9)
CLUTIL_FORWARD(clEnqueueFillImage, 8)
CLUTIL_FORWARD(clEnqueueMapBuffer, 10)
CLUTIL_FORWARD(clEnqueueMarkerWithWaitList, 4)
CLUTIL_FORWARD(clEnqueueNDRangeKernel, 9)
CLUTIL_FORWARD(clEnqueueReadBuffer, 9)
CLUTIL_FORWARD(clEnqueueReadBufferRect, 14)
CLUTIL_FORWARD(clEnqueueReadImage, 11)
CLUTIL_FORWARD(clEnqueueUnmapMemObject, 6)
CLUTIL_FORWARD(clEnqueueWriteBuffer, 9)
CLUTIL_FORWARD(clEnqueueWriteBufferRect, 14)
CLUTIL_FORWARD(clEnqueueWriteImage, 11)
CLUTIL_FORWARD(clFinish, 1)
CLUTIL_FORWARD(clFlush, 1)
CLUTIL_FORWARD(clGetCommandQueueInfo, 5)
CLUTIL_FORWARD(clGetContextInfo, 5)
CLUTIL_FORWARD(clGetDeviceIDs, 5)
CLUTIL_FORWARD(clGetDeviceInfo, 5)
CLUTIL_FORWARD(clGetEventInfo, 5)
CLUTIL_FORWARD(clGetEventProfilingInfo, 5)
CLUTIL_FORWARD(clGetImageInfo, 5)
CLUTIL_FORWARD(clGetKernelArgInfo, 6)
CLUTIL_FORWARD(clGetKernelInfo, 5)
CLUTIL_FORWARD(clGetKernelWorkGroupInfo, 6)
CLUTIL_FORWARD(clGetMemObjectInfo, 5)
CLUTIL_FORWARD(clGetPlatformIDs, 3)
CLUTIL_FORWARD(clGetPlatformInfo, 5)
CLUTIL_FORWARD(clGetProgramBuildInfo, 6)
CLUTIL_FORWARD(clGetProgramInfo, 5)
CLUTIL_FORWARD(clGetSamplerInfo, 5)
CLUTIL_FORWARD(clGetSupportedImageFormats, 6)
CLUTIL_FORWARD(clReleaseCommandQueue, 1)
CLUTIL_FORWARD(clReleaseContext, 1)
CLUTIL_FORWARD(clReleaseDevice, 1)
CLUTIL_FORWARD(clReleaseEvent, 1)
CLUTIL_FORWARD(clReleaseKernel, 1)
CLUTIL_FORWARD(clReleaseMemObject, 1)
CLUTIL_FORWARD(clReleaseProgram, 1)
CLUTIL_FORWARD(clReleaseSampler, 1)
CLUTIL_FORWARD(clRetainCommandQueue, 1)
CLUTIL_FORWARD(clRetainContext, 1)
CLUTIL_FORWARD(clRetainEvent, 1)
CLUTIL_FORWARD(clRetainKernel, 1)
CLUTIL_FORWARD(clRetainMemObject, 1)
CLUTIL_FORWARD(clRetainProgram, 1)
CLUTIL_FORWARD(clRetainSampler, 1)
CLUTIL_FORWARD(clSetKernelArg, 4)
CLUTIL_FORWARD(clWaitForEvents, 2)
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
