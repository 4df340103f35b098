// Buffers and images: their limits, where their contents are, and how much of them there is.

#include <algorithm>
#include <chrono>
#include <thread>

#include "emulator/state.hpp"

namespace emulator {
namespace {

void Count(Device& device, cl_mem_flags flags, Memory& memory) {
  const bool pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
  memory.live_bytes = pinned ? &device.live_pinned_bytes : &device.live_device_bytes;
  uint64_t& most = pinned ? device.counters.pinned_bytes : device.counters.device_bytes;
  most = std::max(most, *memory.live_bytes += memory.bytes);
  ++device.counters.allocations;
}

// Takes note of a new object, or releases it if no device could hold it.
cl_mem Admit(cl_mem handle, cl_context context, cl_mem_flags flags, cl_int too_large,
             cl_int* status) {
  const std::vector<Device*> devices = DevicesOf(context);
  if (handle == nullptr || devices.empty()) return handle;
  size_t bytes = 0;
  Shared().cl.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  if (std::ranges::all_of(devices, [&](const Device* device) {
        return device->spec.max_alloc != 0 && bytes > device->spec.max_alloc;
      })) {
    Shared().cl.clReleaseMemObject(handle);
    return Failed(too_large, status);
  }
  Memory memory{.bytes = bytes,
                .pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0 &&
                          std::ranges::any_of(devices, &Device::discrete),
                .read_only = (flags & CL_MEM_READ_ONLY) != 0,
                .filled = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0};
  // With one device the contents cross its link at once; with several, when a kernel needs them.
  Device& device = *devices.front();
  const bool sent = memory.filled && !memory.pinned && devices.size() == 1 && device.discrete();
  if (sent) {
    std::this_thread::sleep_for(
        clutil::Seconds(static_cast<double>(bytes) / device.spec.link_bytes_per_second));
    memory.current = {&device};
  }
  const std::scoped_lock lock(Shared().mutex);
  const bool own = devices.size() == 1 && device.discrete() &&
                   (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) == 0;
  if (own && device.memory() > 0 && device.live_device_bytes + bytes > device.memory()) {
    Shared().cl.clReleaseMemObject(handle);
    return Failed(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
  }
  if (sent) device.counters.bytes_up += bytes;
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) Count(device, flags, memory);
  Shared().memory[handle] = memory;
  return handle;
}

template <auto Call, cl_int TooLarge>
constexpr auto kCreate = [](cl_context context, cl_mem_flags flags, auto... rest) {
  return Admit((Shared().cl.*Call)(context, flags, rest...), context, flags, TooLarge,
               std::get<sizeof...(rest) - 1>(std::tuple(rest...)));
};

template <auto Call, cl_int TooLarge>
constexpr auto kCreateWithProperties =
    [](cl_context context, auto properties, cl_mem_flags flags, auto... rest) {
      return Admit((Shared().cl.*Call)(context, properties, flags, rest...), context, flags,
                   TooLarge, std::get<sizeof...(rest) - 1>(std::tuple(rest...)));
    };

cl_mem CreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                       const void* region, cl_int* status) {
  cl_mem buffer = Shared().cl.clCreateSubBuffer(parent, flags, type, region, status);
  const std::scoped_lock lock(Shared().mutex);
  if (buffer == nullptr || !Shared().memory.contains(parent)) return buffer;
  Memory& memory = Shared().memory[buffer] = Shared().memory[parent];
  memory.bytes = static_cast<const cl_buffer_region*>(region)->size;
  memory.live_bytes = nullptr;
  memory.references = 1;
  return buffer;
}

void Reference(cl_mem handle, int change) {
  const std::scoped_lock lock(Shared().mutex);
  const auto found = Shared().memory.find(handle);
  if (found == Shared().memory.end()) return;
  found->second.references += change;
  if (found->second.references > 0) return;
  if (found->second.live_bytes != nullptr) *found->second.live_bytes -= found->second.bytes;
  Shared().memory.erase(found);
}

}  // namespace

void InstallMemory(cl_icd_dispatch& table) {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `form` names a template
#define CREATE(call, form, too_large) table.call = form<&cl_icd_dispatch::call, too_large>
  CREATE(clCreateBuffer, kCreate, CL_INVALID_BUFFER_SIZE);
  CREATE(clCreateBufferWithProperties, kCreateWithProperties, CL_INVALID_BUFFER_SIZE);
  CREATE(clCreateImage, kCreate, CL_INVALID_IMAGE_SIZE);
  CREATE(clCreateImage2D, kCreate, CL_INVALID_IMAGE_SIZE);
  CREATE(clCreateImage3D, kCreate, CL_INVALID_IMAGE_SIZE);
  CREATE(clCreateImageWithProperties, kCreateWithProperties, CL_INVALID_IMAGE_SIZE);
#undef CREATE
  table.clCreateSubBuffer = CreateSubBuffer;
  table.clRetainMemObject = [](cl_mem handle) {
    Reference(handle, 1);
    return Shared().cl.clRetainMemObject(handle);
  };
  table.clReleaseMemObject = [](cl_mem handle) {
    Reference(handle, -1);
    return Shared().cl.clReleaseMemObject(handle);
  };
}

}  // namespace emulator
