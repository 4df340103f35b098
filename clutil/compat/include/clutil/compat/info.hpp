#pragma once

#include <CL/cl.h>

#include <string>
#include <vector>

namespace clUtil {

/// The answers of `clGetDeviceInfo`.
struct DeviceInfo {
  cl_device_type Type;
  cl_uint VendorID;
  cl_uint MaxComputeUnits;
  std::vector<size_t> MaxWorkItemSizes;
  size_t MaxWorkGroupSize;
  cl_uint PreferredVectorWidthChar;
  cl_uint PreferredVectorWidthShort;
  cl_uint PreferredVectorWidthInt;
  cl_uint PreferredVectorWidthLong;
  cl_uint PreferredVectorWidthFloat;
  cl_uint PreferredVectorWidthDouble;
  cl_uint PreferredVectorWidthHalf;
  cl_uint NativeVectorWidthChar;
  cl_uint NativeVectorWidthShort;
  cl_uint NativeVectorWidthInt;
  cl_uint NativeVectorWidthLong;
  cl_uint NativeVectorWidthFloat;
  cl_uint NativeVectorWidthDouble;
  cl_uint NativeVectorWidthHalf;
  cl_uint MaxClockFrequency;
  cl_uint AddressBits;
  cl_ulong MaxMemAllocSize;
  cl_bool ImageSupport;
  cl_uint MaxReadImageArgs;
  cl_uint MaxWriteImageArgs;
  size_t Image2DMaxWidth;
  size_t Image2DMaxHeight;
  size_t Image3DMaxWidth;
  size_t Image3DMaxHeight;
  size_t Image3DMaxDepth;
  cl_uint MaxSamplers;
  size_t MaxParameterSize;
  cl_uint MemBaseAddrAlign;
  cl_uint MinDataTypeAlignSize;
  cl_device_fp_config SingleFPConfig;
  cl_device_mem_cache_type GlobalMemCacheType;
  cl_uint GlobalMemCachelineSize;
  cl_ulong GlobalMemCacheSize;
  cl_ulong GlobalMemSize;
  cl_ulong MaxConstantBufferSize;
  cl_uint MaxConstantArgs;
  cl_device_local_mem_type LocalMemType;
  cl_ulong LocalMemSize;
  cl_bool ErrorCorrectionSupport;
  cl_bool HostUnifiedMemory;
  size_t ProfilingTimerResolution;
  cl_bool EndianLittle;
  cl_bool DeviceAvailable;
  cl_bool CompilerAvailable;
  cl_device_exec_capabilities ExecutionCapabilities;
  cl_command_queue_properties QueueProperties;
  std::string Name;
  std::string Vendor;
  std::string DriverVersion;
  std::string OpenCLProfile;
  std::string OpenCLVersion;
  std::string OpenCLCVersion;
  std::vector<std::string> Extensions;
};

struct PlatformInfo {
  std::string Profile;
  std::string Version;
  std::string Name;
  std::string Vendor;
  std::vector<std::string> Extensions;
};

}  // namespace clUtil
