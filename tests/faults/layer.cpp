#include "faults/layer.hpp"

#include <CL/cl_layer.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <tuple>
#include <type_traits>
#include <utility>

namespace faults {
namespace {

const cl_icd_dispatch* below = nullptr;
std::atomic<int64_t> live_handles = 0;
std::mutex mutex;
std::shared_ptr<const Rule> current_rule;

template <class T, class Query, class Object>
T Ask(Query query, Object object, cl_uint name) {
  T value{};
  query(object, name, sizeof value, &value, nullptr);
  return value;
}

cl_device_id DeviceOf(...) { return nullptr; }
cl_device_id DeviceOf(cl_device_id device) { return device; }
cl_device_id DeviceOf(cl_context context) {
  return Ask<cl_device_id>(below->clGetContextInfo, context, CL_CONTEXT_DEVICES);
}
cl_device_id DeviceOf(cl_command_queue queue) {
  return Ask<cl_device_id>(below->clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}
cl_device_id DeviceOf(cl_kernel kernel) {
  return DeviceOf(Ask<cl_context>(below->clGetKernelInfo, kernel, CL_KERNEL_CONTEXT));
}
cl_device_id DeviceOf(cl_event event) {
  return DeviceOf(Ask<cl_context>(below->clGetEventInfo, event, CL_EVENT_CONTEXT));
}

template <class First, class... Rest>
Call Describe(std::string_view name, First first, Rest... /*rest*/) {
  return {name, DeviceOf(first), 0};
}
Call Describe(std::string_view name, cl_uint /*count*/, const cl_event* events) {
  return {name, DeviceOf(events[0]), 0};
}
Call Describe(std::string_view name, cl_context context, cl_mem_flags flags, size_t bytes,
              void* /*host*/, cl_int* /*status*/) {
  const bool on_host = (flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
  return {name, DeviceOf(context), on_host ? 0 : bytes};
}

cl_int Judge(const Call& call) {
  std::unique_lock lock(mutex);
  const std::shared_ptr<const Rule> rule = current_rule;
  lock.unlock();
  return rule ? (*rule)(call) : CL_SUCCESS;
}

template <class T>
int CountEvent(T argument) {
  if constexpr (std::is_same_v<T, cl_event*>) return argument != nullptr ? 1 : 0;
  return 0;
}

template <class Result, class... Arguments>
Result Intercept(std::string_view name, Result (*call)(Arguments...), Arguments... arguments) {
  const cl_int verdict = Judge(Describe(name, arguments...));
  if constexpr (std::is_same_v<Result, cl_int>) {
    const cl_int status = verdict == CL_SUCCESS ? call(arguments...) : verdict;
    if (status == CL_SUCCESS) live_handles += (CountEvent(arguments) + ...);
    return status;
  } else if (verdict != CL_SUCCESS) {
    cl_int* const status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if (status != nullptr) *status = verdict;
    return nullptr;
  } else {
    Result result = call(arguments...);
    const int handle = std::is_same_v<Result, void*> ? 0 : 1;
    if (result != nullptr) live_handles += (handle + ... + CountEvent(arguments));
    return result;
  }
}

#define INTERCEPT(call) \
  table.call = [](auto... arguments) { return Intercept(#call, below->call, arguments...); }
#define COUNT(type)                                       \
  table.clRetain##type = [](auto object) {                \
    return ++live_handles, below->clRetain##type(object); \
  };                                                      \
  table.clRelease##type = [](auto object) { return --live_handles, below->clRelease##type(object); }

void Install(cl_icd_dispatch& table) {
  INTERCEPT(clGetPlatformInfo);
  INTERCEPT(clGetDeviceIDs);
  INTERCEPT(clGetDeviceInfo);
  INTERCEPT(clCreateContext);
  INTERCEPT(clGetContextInfo);
  INTERCEPT(clCreateCommandQueue);
  INTERCEPT(clGetCommandQueueInfo);
  INTERCEPT(clCreateBuffer);
  INTERCEPT(clCreateSubBuffer);
  INTERCEPT(clGetMemObjectInfo);
  INTERCEPT(clCreateProgramWithSource);
  INTERCEPT(clCreateProgramWithBinary);
  INTERCEPT(clBuildProgram);
  INTERCEPT(clGetProgramInfo);
  INTERCEPT(clGetProgramBuildInfo);
  INTERCEPT(clCreateKernel);
  INTERCEPT(clGetKernelInfo);
  INTERCEPT(clGetKernelArgInfo);
  INTERCEPT(clGetKernelWorkGroupInfo);
  INTERCEPT(clSetKernelArg);
  INTERCEPT(clEnqueueNDRangeKernel);
  INTERCEPT(clEnqueueWriteBuffer);
  INTERCEPT(clEnqueueReadBuffer);
  INTERCEPT(clEnqueueWriteBufferRect);
  INTERCEPT(clEnqueueReadBufferRect);
  INTERCEPT(clEnqueueFillBuffer);
  INTERCEPT(clEnqueueMapBuffer);
  INTERCEPT(clEnqueueUnmapMemObject);
  INTERCEPT(clEnqueueMarkerWithWaitList);
  INTERCEPT(clFlush);
  INTERCEPT(clFinish);
  INTERCEPT(clWaitForEvents);
  INTERCEPT(clGetEventInfo);
  INTERCEPT(clGetEventProfilingInfo);
  COUNT(Context);
  COUNT(CommandQueue);
  COUNT(MemObject);
  COUNT(Program);
  COUNT(Kernel);
  COUNT(Event);
}

}  // namespace

void SetRule(Rule rule) {
  const std::scoped_lock lock(mutex);
  current_rule = rule ? std::make_shared<const Rule>(std::move(rule)) : nullptr;
}

int64_t LiveHandles() { return live_handles; }

}  // namespace faults

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t /*param_value_size*/,
                                 void* param_value, size_t* /*param_value_size_ret*/) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  std::memcpy(param_value, &version, sizeof version);
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint /*num_entries*/, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table = *target_dispatch;
  faults::below = target_dispatch;
  faults::Install(table);
  *num_entries_ret = sizeof table / sizeof(void*);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
