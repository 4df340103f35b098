// Devices and contexts as the machine file has them.

#include <algorithm>
#include <sstream>

#include "emulator/state.hpp"

namespace emulator {
namespace {

cl_device_type TypeOf(const Device& device) {
  return device.spec.is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

cl_int GetDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* ids, cl_uint* count) {
  std::vector<Device>& devices = Shared().timing.devices();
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

cl_int ReplyText(const std::string& text, size_t capacity, void* value, size_t* size) {
  return Reply(text.c_str(), text.size() + 1, capacity, value, size);
}

// Without those whose commands are refused.
std::string ExtensionsOf(cl_device_id id) {
  size_t size = 0;
  Shared().cl.clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, nullptr, &size);
  std::vector<char> all(size + 1);
  Shared().cl.clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, all.data(), nullptr);
  std::istringstream words(all.data());
  std::string kept;
  for (std::string word; words >> word;) {
    if (word.find("command_buffer") == std::string::npos) kept.append(word) += ' ';
  }
  return kept + clutil::detail::kDeclaredWorkExtension;
}

cl_int GetDeviceInfo(cl_device_id id, cl_device_info name, size_t capacity, void* value,
                     size_t* size) {
  const auto reply = [&](auto answer) {
    return Reply(&answer, sizeof answer, capacity, value, size);
  };
  Device* const device = Find(id);
  switch (device != nullptr ? name : 0) {
    case CL_DEVICE_NAME:
      return ReplyText("emulated " + device->spec.name, capacity, value, size);
    case CL_DEVICE_TYPE:
      return reply(TypeOf(*device));
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply(device->spec.compute_units);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply(cl_bool{!device->discrete()});
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply(cl_uint{0});
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply(cl_device_svm_capabilities{0});
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply(cl_device_exec_capabilities{CL_EXEC_KERNEL});
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      if (device->spec.max_alloc == 0) break;
      return reply(
          cl_ulong{name == CL_DEVICE_GLOBAL_MEM_SIZE ? device->memory() : device->spec.max_alloc});
    case CL_DEVICE_PARTITION_PROPERTIES:
      return reply(cl_device_partition_property{0});
    case CL_DEVICE_EXTENSIONS:
      return ReplyText(ExtensionsOf(id), capacity, value, size);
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

// The driver would choose by its own types, all of which are CPU.
template <class Notify>
cl_context CreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                 Notify notify, void* user_data, cl_int* status) {
  cl_platform_id platform = nullptr;
  Shared().cl.clGetPlatformIDs(1, &platform, nullptr);
  std::vector<cl_device_id> ids(Shared().timing.devices().size());
  cl_uint count = 0;
  const cl_int found =
      GetDeviceIds(platform, type, static_cast<cl_uint>(ids.size()), ids.data(), &count);
  if (found != CL_SUCCESS) return Failed(found, status);
  return Shared().cl.clCreateContext(properties, count, ids.data(), notify, user_data, status);
}

}  // namespace

void InstallDevices(cl_icd_dispatch& table) {
  table.clGetDeviceIDs = GetDeviceIds;
  table.clGetDeviceInfo = GetDeviceInfo;
  table.clCreateContextFromType = CreateContextFromType;
}

}  // namespace emulator
