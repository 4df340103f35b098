// Devices, contexts, buffers and programs as the machine file has them.

#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/emulator/state.hpp"

namespace emulator {
namespace {

cl_device_type TypeOf(const Device& device) {
  return device.cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

Device& DeviceOf(cl_context context) {
  cl_device_id id = nullptr;
  Shared().cl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof id, &id, nullptr);
  return *Find(id);
}

cl_int GetDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* ids, cl_uint* count) {
  std::vector<Device>& devices = Shared().machine.devices();
  std::vector<cl_device_id> real(devices.size());
  const cl_int status = Shared().cl.clGetDeviceIDs(
      platform, CL_DEVICE_TYPE_ALL, static_cast<cl_uint>(real.size()), real.data(), nullptr);
  if (status != CL_SUCCESS) return status;
  std::vector<cl_device_id> chosen;
  for (size_t i = 0; i < real.size(); ++i) {
    if (devices[i].id == nullptr) devices[i].id = real[i];
    if (type & (TypeOf(devices[i]) | (i == 0 ? CL_DEVICE_TYPE_DEFAULT : 0))) {
      chosen.push_back(real[i]);
    }
  }
  if (count != nullptr) *count = static_cast<cl_uint>(chosen.size());
  if (ids != nullptr) std::copy_n(chosen.begin(), std::min<size_t>(capacity, chosen.size()), ids);
  return chosen.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

cl_int GetDeviceInfo(cl_device_id id, cl_device_info name, size_t capacity, void* value,
                     size_t* size) {
  const auto reply = [&](auto answer) {
    return Reply(&answer, sizeof answer, capacity, value, size);
  };
  Device* const device = Find(id);
  switch (device != nullptr ? name : 0) {
    case CL_DEVICE_NAME: {
      const std::string text = "emulated " + device->name;
      return Reply(text.c_str(), text.size() + 1, capacity, value, size);
    }
    case CL_DEVICE_TYPE:
      return reply(TypeOf(*device));
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply(device->compute_units);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply(cl_bool{!device->discrete()});
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply(cl_uint{0});
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      if (device->max_alloc == 0) break;
      return reply(cl_ulong{device->max_alloc} * (name == CL_DEVICE_GLOBAL_MEM_SIZE ? 4 : 1));
    case kCountersQuery: {
      const std::scoped_lock lock(Shared().mutex);
      const Counters counters = device->counters;
      device->counters.device_bytes = device->live_device_bytes;
      device->counters.pinned_bytes = device->live_pinned_bytes;
      return reply(counters);
    }
    default:
      break;
  }
  return Shared().cl.clGetDeviceInfo(id, name, capacity, value, size);
}

void CountAllocation(Device& device, cl_mem buffer, cl_mem_flags flags, size_t size) {
  const bool pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
  uint64_t& live = pinned ? device.live_pinned_bytes : device.live_device_bytes;
  uint64_t& most = pinned ? device.counters.pinned_bytes : device.counters.device_bytes;
  most = std::max(most, live += size);
  ++device.counters.allocations;
  Shared().allocations[buffer] = {&live, size};
}

cl_int RetainBuffer(cl_mem buffer) {
  std::unique_lock lock(Shared().mutex);
  if (Shared().allocations.contains(buffer)) ++Shared().allocations[buffer].references;
  lock.unlock();
  return Shared().cl.clRetainMemObject(buffer);
}

cl_int ReleaseBuffer(cl_mem buffer) {
  std::unique_lock lock(Shared().mutex);
  const auto found = Shared().allocations.find(buffer);
  if (found != Shared().allocations.end() && --found->second.references == 0) {
    *found->second.live_bytes -= found->second.bytes;
    Shared().allocations.erase(found);
  }
  lock.unlock();
  return Shared().cl.clReleaseMemObject(buffer);
}

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                    cl_int* status) {
  Device& device = DeviceOf(context);
  if (device.max_alloc != 0 && size > device.max_alloc) {
    if (status != nullptr) *status = CL_INVALID_BUFFER_SIZE;
    return nullptr;
  }
  const bool wraps = (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (device.discrete() && wraps && (flags & CL_MEM_READ_ONLY) == 0) {
    Unmodelled("a writable CL_MEM_USE_HOST_PTR buffer on a device with memory of its own");
  }
  const bool crosses_link = host != nullptr && device.discrete();
  if (crosses_link) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(static_cast<double>(size) / device.link_bytes_per_s));
  }
  cl_mem buffer = Shared().cl.clCreateBuffer(context, flags, size, host, status);
  const std::scoped_lock lock(Shared().mutex);
  if (crosses_link) device.counters.bytes_up += size;
  if (!wraps && buffer != nullptr) CountAllocation(device, buffer, flags, size);
  Shared().pinned[buffer] = (flags & CL_MEM_ALLOC_HOST_PTR) != 0 && device.discrete();
  return buffer;
}

}  // namespace

void InstallObjects(cl_icd_dispatch& table) {
  table.clGetDeviceIDs = GetDeviceIds;
  table.clGetDeviceInfo = GetDeviceInfo;
  table.clCreateSubDevices = [](auto...) -> cl_int { return CL_INVALID_VALUE; };
  table.clCreateContext = [](auto properties, auto count, auto... rest) {
    if (count > 1) Unmodelled("a context of several devices");
    return Shared().cl.clCreateContext(properties, count, rest...);
  };
  table.clCreateContextFromType = [](auto...) -> cl_context {
    Unmodelled("clCreateContextFromType");
  };
  table.clCreateBuffer = CreateBuffer;
  table.clRetainMemObject = RetainBuffer;
  table.clReleaseMemObject = ReleaseBuffer;
  table.clCreateSubBuffer = [](cl_mem parent, auto... rest) {
    const bool pinned = IsPinned(parent);
    cl_mem buffer = Shared().cl.clCreateSubBuffer(parent, rest...);
    const std::scoped_lock lock(Shared().mutex);
    Shared().pinned[buffer] = pinned;
    return buffer;
  };
  table.clCreateProgramWithSource = [](cl_context context, auto... rest) {
    Device& device = DeviceOf(context);
    cl_program program = Shared().cl.clCreateProgramWithSource(context, rest...);
    const std::scoped_lock lock(Shared().mutex);
    ++device.counters.builds;
    return program;
  };
}

}  // namespace emulator
