#include "devices/device_info.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <locale>

#include "devices/calls.hpp"

namespace clutil {

bool DeviceInfo::Supports(std::string_view extension) const {
  return (' ' + extensions + ' ').find(' ' + std::string(extension) + ' ') != std::string::npos;
}

namespace detail {
namespace {

template <class T>
T Ask(cl_device_id id, cl_device_info name) {
  return Query<T>(clGetDeviceInfo, id, name);
}

std::string AskText(cl_device_id id, cl_device_info name) {
  return boost::trim_copy(QueryText(clGetDeviceInfo, id, name), std::locale::classic());
}

DeviceType TypeOf(cl_device_type bits) {
  if (bits & CL_DEVICE_TYPE_GPU) return DeviceType::kGpu;
  return bits & CL_DEVICE_TYPE_CPU ? DeviceType::kCpu : DeviceType::kAccelerator;
}

}  // namespace

DeviceInfo QueryDevice(cl_device_id id) {
  auto* const platform = Ask<cl_platform_id>(id, CL_DEVICE_PLATFORM);
  auto extent = QueryList<size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  extent.resize(3, 1);
  return {
      .id = id,
      .platform = platform,
      .type = TypeOf(Ask<cl_device_type>(id, CL_DEVICE_TYPE)),
      .name = AskText(id, CL_DEVICE_NAME),
      .vendor = AskText(id, CL_DEVICE_VENDOR),
      .version = AskText(id, CL_DEVICE_VERSION),
      .driver_version = AskText(id, CL_DRIVER_VERSION),
      .platform_name = QueryText(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
      .platform_version = QueryText(clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
      .extensions = AskText(id, CL_DEVICE_EXTENSIONS),
      .compute_units = std::max(1U, Ask<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .address_bits = Ask<cl_uint>(id, CL_DEVICE_ADDRESS_BITS),
      .memory_bytes = Ask<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_buffer_bytes = Ask<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .max_constant_bytes = Ask<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .local_memory_bytes = Ask<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE),
      .max_group_size = Ask<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .max_group_extent = {extent[0], extent[1], extent[2]},
      .shares_host_memory = Ask<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
      .has_images = Ask<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE,
  };
}

std::string_view TypeName(DeviceType type) {
  if (type == DeviceType::kCpu) return "cpu";
  return type == DeviceType::kGpu ? "gpu" : "accelerator";
}

}  // namespace detail
}  // namespace clutil
