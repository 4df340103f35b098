#include "virtual_device/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "devices/calls.hpp"
#include "devices/discovery.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

/// How the members' answers to a query become one, so that it promises only what each can do.
enum class Rule : uint8_t { kLeast, kMost, kSum, kCommonBits, kOfImages };

struct Number {
  cl_device_info name;
  size_t bytes;
  Rule rule = Rule::kLeast;
};

constexpr Number kNumbers[] = {
    {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), Rule::kSum},
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof(cl_uint)},
    {CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint)},
    {CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool)},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t)},
    {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t)},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, sizeof(size_t)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, sizeof(cl_uint)},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof(cl_uint)},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, sizeof(cl_uint)},
    {CL_DEVICE_HALF_FP_CONFIG, sizeof(cl_device_fp_config), Rule::kCommonBits},
    {CL_DEVICE_SINGLE_FP_CONFIG, sizeof(cl_device_fp_config), Rule::kCommonBits},
    {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof(cl_device_fp_config), Rule::kCommonBits},
    {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong)},
    {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong)},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, sizeof(cl_device_mem_cache_type)},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof(cl_ulong)},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, sizeof(cl_uint)},
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, sizeof(cl_bool)},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), Rule::kMost},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_uint), Rule::kMost},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong)},
    {CL_DEVICE_MAX_CONSTANT_ARGS, sizeof(cl_uint)},
    {CL_DEVICE_LOCAL_MEM_TYPE, sizeof(cl_device_local_mem_type)},
    {CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong)},
    {CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool), Rule::kOfImages},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, sizeof(cl_uint), Rule::kOfImages},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, sizeof(cl_uint), Rule::kOfImages},
    {CL_DEVICE_MAX_SAMPLERS, sizeof(cl_uint), Rule::kOfImages},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof(size_t), Rule::kOfImages},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, sizeof(size_t), Rule::kOfImages},
};

constexpr const char* kVersion = "OpenCL 1.2 clutil " CLUTIL_VERSION;

std::span<const clutil::Device> Members() { return Machine::Get().runtime().devices(); }

// A driver may refuse to describe what it lacks, such as halves.
template <class T>
uint64_t AnswerOf(const clutil::Device& member, cl_device_info name) {
  T value = 0;
  clGetDeviceInfo(member.id(), name, sizeof value, &value, nullptr);
  return value;
}

uint64_t Combine(const Number& number) {
  const auto ask = number.bytes == sizeof(cl_uint) ? AnswerOf<cl_uint> : AnswerOf<cl_ulong>;
  if (number.rule == Rule::kOfImages)
    return Machine::Get().image_member() ? ask(Machine::Get().ImageDevice(), number.name) : 0;
  uint64_t all = ask(Members().front(), number.name);
  for (const clutil::Device& member : Members().subspan(1)) {
    const uint64_t own = ask(member, number.name);
    all = number.rule == Rule::kLeast  ? std::min(all, own)
          : number.rule == Rule::kMost ? std::max(all, own)
          : number.rule == Rule::kSum  ? all + own
                                       : all & own;
  }
  return all;
}

// Libraries choose their algorithms by it.
cl_device_type MainType() {
  const auto any = [](clutil::DeviceType type) {
    return std::ranges::any_of(Members(), [&](const auto& one) { return one.info().type == type; });
  };
  return any(clutil::DeviceType::kGpu)           ? CL_DEVICE_TYPE_GPU
         : any(clutil::DeviceType::kAccelerator) ? CL_DEVICE_TYPE_ACCELERATOR
                                                 : CL_DEVICE_TYPE_CPU;
}

std::string DeviceName() {
  std::vector<std::string> names;
  for (const clutil::Device& member : Members()) names.push_back(member.info().name);
  // Programs take the name into small arrays.
  constexpr size_t kLongest = 63;
  const std::string all = fmt::format("clutil: {}", fmt::join(names, " + "));
  return all.size() <= kLongest
             ? all
             : fmt::format("clutil: {} device{}", names.size(), names.size() == 1 ? "" : "s");
}

std::array<size_t, 3> LargestGroupExtent() {
  std::array<size_t, 3> extent{SIZE_MAX, SIZE_MAX, SIZE_MAX};
  for (const clutil::Device& member : Members()) {
    for (size_t d = 0; d < 3; ++d)
      extent[d] = std::min<size_t>(extent[d], member.info().max_group_extent[d]);
  }
  return extent;
}

void ListOne(const auto& only, cl_uint capacity, auto* list, cl_uint* count) {
  Require(list != nullptr ? capacity > 0 : count != nullptr, CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
  const auto found = only();
  if (list != nullptr) *list = found;
  if (count != nullptr) *count = 1;
}

void GetPlatformIds(cl_uint capacity, cl_platform_id* list, cl_uint* count) {
  ListOne(ThePlatform, capacity, list, count);
}

void GetDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                  cl_device_id* list, cl_uint* count) {
  RequirePlatform(platform);
  ListOne([&] { return RequireDeviceType(type), TheDevice(); }, capacity, list, count);
}

void GetPlatformInfo(cl_platform_id platform, cl_platform_info name, Reply reply) {
  RequirePlatform(platform);
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return reply("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return reply(std::string(kVersion));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
      return reply(std::string(detail::kVirtualPlatform));
    case CL_PLATFORM_EXTENSIONS:
      return reply("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply("CLUTIL");
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

void GetDeviceInfo(cl_device_id device, cl_device_info name, Reply reply) {
  RequireDevice(device);
  if (const auto* number = std::ranges::find(kNumbers, name, &Number::name);
      number != std::end(kNumbers)) {
    const uint64_t value = DeviceLimit(name);
    return number->bytes == sizeof value ? reply(value) : reply(static_cast<cl_uint>(value));
  }
  switch (name) {
    case CL_DEVICE_NAME:
      return reply(DeviceName());
    case CL_DEVICE_TYPE:
      return reply(MainType());
    case CL_DEVICE_VENDOR:
      return reply("clutil");
    case CL_DEVICE_VERSION:
      return reply(std::string(kVersion));
    case CL_DRIVER_VERSION:
      return reply(CLUTIL_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply("OpenCL C 1.2 ");
    case CL_DEVICE_PROFILE:
      return reply("FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
      return reply(Machine::Get().extensions());
    case CL_DEVICE_BUILT_IN_KERNELS:
      return reply("");
    case CL_DEVICE_PLATFORM:
      return reply(ThePlatform());
    case CL_DEVICE_PARENT_DEVICE:
      return reply(cl_device_id{});
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return reply(cl_uint{3});
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply(LargestGroupExtent());
    case CL_DEVICE_QUEUE_PROPERTIES:
      return reply(kQueueProperties);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply(cl_bitfield{CL_EXEC_KERNEL});
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return reply(size_t{1});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply(cl_bool{!Machine::Get().has_device_memory()});
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_REFERENCE_COUNT:
      return reply(cl_uint{1});
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply(cl_uint{0});
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return reply(cl_device_affinity_domain{0});
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_TYPE:
      return reply(cl_device_partition_property{0});
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

void CreateSubDevices(cl_device_id device, const cl_device_partition_property* /*how*/,
                      cl_uint /*capacity*/, cl_device_id* /*list*/, cl_uint* /*count*/) {
  RequireDevice(device);
  throw Refusal(CL_INVALID_VALUE);
}

void UnloadPlatformCompiler(cl_platform_id platform) {
  Require(platform == ThePlatform(), CL_INVALID_PLATFORM);
}

}  // namespace

cl_platform_id ThePlatform() {
  static char platform;
  return reinterpret_cast<cl_platform_id>(&platform);
}

cl_device_id TheDevice() {
  static char device;
  return reinterpret_cast<cl_device_id>(&device);
}

void RequirePlatform(cl_platform_id platform) {
  Require(platform == nullptr || platform == ThePlatform(), CL_INVALID_PLATFORM);
}

void RequireDevice(cl_device_id device) { Require(device == TheDevice(), CL_INVALID_DEVICE); }

void RequireDevices(cl_uint count, const cl_device_id* devices) {
  Require((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
  std::ranges::for_each(std::span(devices, count), RequireDevice);
}

void RequireDeviceType(cl_device_type type) {
  constexpr cl_device_type kUsual =
      CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
  Require((type & (kUsual | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)) != 0,
          CL_INVALID_DEVICE_TYPE);
  try {
    Require((type & (kUsual | MainType())) != 0, CL_DEVICE_NOT_FOUND);
  } catch (const clutil::Error& cause) {
    throw clutil::Error(cause.what(), CL_DEVICE_NOT_FOUND);
  }
}

uint64_t DeviceLimit(cl_device_info name) {
  static const auto& limits = *[] {
    auto* const all = new std::map<cl_device_info, uint64_t>;
    for (const Number& number : kNumbers) all->emplace(number.name, Combine(number));
    return all;
  }();
  return limits.at(name);
}

void InstallDevice(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = Entry<GetPlatformIds>();
  table.clGetPlatformInfo = Entry<GetPlatformInfo>();
  table.clGetDeviceIDs = Entry<GetDeviceIds>();
  table.clGetDeviceInfo = Entry<GetDeviceInfo>();
  table.clCreateSubDevices = Entry<CreateSubDevices>();
  table.clRetainDevice = table.clReleaseDevice = Entry<RequireDevice>();
  table.clUnloadPlatformCompiler = Entry<UnloadPlatformCompiler>();
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
}

}  // namespace virtual_device
