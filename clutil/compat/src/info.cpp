#include "compat/info.hpp"

#include <iterator>
#include <sstream>

#include "devices/calls.hpp"

namespace clutil::compat {
namespace {

/// Fills a field by its type.
template <class Call, class Id>
struct Reader {
  Call call;
  Id id;

  template <class Number>
  void operator()(cl_uint name, Number& field) const {
    field = detail::Query<Number>(call, id, name);
  }
  void operator()(cl_uint name, std::vector<size_t>& field) const {
    field = detail::QueryList<size_t>(call, id, name);
  }
  void operator()(cl_uint name, std::string& field) const {
    field = detail::QueryText(call, id, name);
  }
  void operator()(cl_uint name, std::vector<std::string>& field) const {
    std::istringstream words(detail::QueryText(call, id, name));
    field.assign(std::istream_iterator<std::string>(words), {});
  }
};

using DeviceReader = Reader<decltype(&clGetDeviceInfo), cl_device_id>;

void ReadVectorWidths(const DeviceReader& read, clUtil::DeviceInfo& info) {
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, info.PreferredVectorWidthChar);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, info.PreferredVectorWidthShort);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, info.PreferredVectorWidthInt);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, info.PreferredVectorWidthLong);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, info.PreferredVectorWidthFloat);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, info.PreferredVectorWidthDouble);
  read(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, info.PreferredVectorWidthHalf);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, info.NativeVectorWidthChar);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, info.NativeVectorWidthShort);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, info.NativeVectorWidthInt);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, info.NativeVectorWidthLong);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, info.NativeVectorWidthFloat);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, info.NativeVectorWidthDouble);
  read(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, info.NativeVectorWidthHalf);
}

}  // namespace

clUtil::DeviceInfo InfoOf(cl_device_id device) {
  const DeviceReader read{clGetDeviceInfo, device};
  clUtil::DeviceInfo info{};
  ReadVectorWidths(read, info);
  read(CL_DEVICE_TYPE, info.Type);
  read(CL_DEVICE_VENDOR_ID, info.VendorID);
  read(CL_DEVICE_MAX_COMPUTE_UNITS, info.MaxComputeUnits);
  read(CL_DEVICE_MAX_WORK_ITEM_SIZES, info.MaxWorkItemSizes);
  read(CL_DEVICE_MAX_WORK_GROUP_SIZE, info.MaxWorkGroupSize);
  read(CL_DEVICE_MAX_CLOCK_FREQUENCY, info.MaxClockFrequency);
  read(CL_DEVICE_ADDRESS_BITS, info.AddressBits);
  read(CL_DEVICE_MAX_MEM_ALLOC_SIZE, info.MaxMemAllocSize);
  read(CL_DEVICE_IMAGE_SUPPORT, info.ImageSupport);
  read(CL_DEVICE_MAX_READ_IMAGE_ARGS, info.MaxReadImageArgs);
  read(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, info.MaxWriteImageArgs);
  read(CL_DEVICE_IMAGE2D_MAX_WIDTH, info.Image2DMaxWidth);
  read(CL_DEVICE_IMAGE2D_MAX_HEIGHT, info.Image2DMaxHeight);
  read(CL_DEVICE_IMAGE3D_MAX_WIDTH, info.Image3DMaxWidth);
  read(CL_DEVICE_IMAGE3D_MAX_HEIGHT, info.Image3DMaxHeight);
  read(CL_DEVICE_IMAGE3D_MAX_DEPTH, info.Image3DMaxDepth);
  read(CL_DEVICE_MAX_SAMPLERS, info.MaxSamplers);
  read(CL_DEVICE_MAX_PARAMETER_SIZE, info.MaxParameterSize);
  read(CL_DEVICE_MEM_BASE_ADDR_ALIGN, info.MemBaseAddrAlign);
  read(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, info.MinDataTypeAlignSize);
  read(CL_DEVICE_SINGLE_FP_CONFIG, info.SingleFPConfig);
  read(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, info.GlobalMemCacheType);
  read(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, info.GlobalMemCachelineSize);
  read(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, info.GlobalMemCacheSize);
  read(CL_DEVICE_GLOBAL_MEM_SIZE, info.GlobalMemSize);
  read(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, info.MaxConstantBufferSize);
  read(CL_DEVICE_MAX_CONSTANT_ARGS, info.MaxConstantArgs);
  read(CL_DEVICE_LOCAL_MEM_TYPE, info.LocalMemType);
  read(CL_DEVICE_LOCAL_MEM_SIZE, info.LocalMemSize);
  read(CL_DEVICE_ERROR_CORRECTION_SUPPORT, info.ErrorCorrectionSupport);
  read(CL_DEVICE_HOST_UNIFIED_MEMORY, info.HostUnifiedMemory);
  read(CL_DEVICE_PROFILING_TIMER_RESOLUTION, info.ProfilingTimerResolution);
  read(CL_DEVICE_ENDIAN_LITTLE, info.EndianLittle);
  read(CL_DEVICE_AVAILABLE, info.DeviceAvailable);
  read(CL_DEVICE_COMPILER_AVAILABLE, info.CompilerAvailable);
  read(CL_DEVICE_EXECUTION_CAPABILITIES, info.ExecutionCapabilities);
  read(CL_DEVICE_QUEUE_PROPERTIES, info.QueueProperties);
  read(CL_DEVICE_NAME, info.Name);
  read(CL_DEVICE_VENDOR, info.Vendor);
  read(CL_DRIVER_VERSION, info.DriverVersion);
  read(CL_DEVICE_PROFILE, info.OpenCLProfile);
  read(CL_DEVICE_VERSION, info.OpenCLVersion);
  read(CL_DEVICE_OPENCL_C_VERSION, info.OpenCLCVersion);
  read(CL_DEVICE_EXTENSIONS, info.Extensions);
  return info;
}

clUtil::PlatformInfo InfoOf(cl_platform_id platform) {
  const Reader<decltype(&clGetPlatformInfo), cl_platform_id> read{clGetPlatformInfo, platform};
  clUtil::PlatformInfo info;
  read(CL_PLATFORM_PROFILE, info.Profile);
  read(CL_PLATFORM_VERSION, info.Version);
  read(CL_PLATFORM_NAME, info.Name);
  read(CL_PLATFORM_VENDOR, info.Vendor);
  read(CL_PLATFORM_EXTENSIONS, info.Extensions);
  return info;
}

}  // namespace clutil::compat
