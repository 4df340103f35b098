#include "virtual_device/memory.hpp"

#include <bit>
#include <climits>
#include <cstring>

#include "scheduler/rounding.hpp"
#include "virtual_device/device.hpp"

namespace virtual_device {
namespace {

constexpr cl_mem_flags kHostAccessFlags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kPointerFlags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

cl_mem CreateBuffer(const Valid<Context>& context, cl_mem_flags flags, size_t size, void* pointer) {
  Require(size > 0 && size <= DeviceLimit(CL_DEVICE_MAX_MEM_ALLOC_SIZE), CL_INVALID_BUFFER_SIZE);
  const auto buffer = std::make_shared<Memory>();
  buffer->context = context;
  buffer->Allocate(flags, size, pointer);
  return buffer->Publish();
}

cl_mem CreateSubBuffer(const ValidBuffer& buffer, cl_mem_flags flags, cl_buffer_create_type kind,
                       const void* given) {
  Require(!buffer->parent, CL_INVALID_MEM_OBJECT);
  Require(kind == CL_BUFFER_CREATE_TYPE_REGION && given != nullptr, CL_INVALID_VALUE);
  const auto [origin, size] = *static_cast<const cl_buffer_region*>(given);
  Require(size > 0, CL_INVALID_BUFFER_SIZE);
  const auto part = std::make_shared<Memory>();
  part->context = buffer->context;
  part->ShareWith(buffer, flags, Region::Line(origin, size).hull());
  Require(origin * CHAR_BIT % DeviceLimit(CL_DEVICE_MEM_BASE_ADDR_ALIGN) == 0,
          CL_MISALIGNED_SUB_BUFFER_OFFSET);
  return part->Publish();
}

void SetDestructorCallback(const Valid<Memory>& memory, Memory::Callback callback, void* data) {
  Require(callback != nullptr, CL_INVALID_VALUE);
  const std::scoped_lock lock(memory->mutex);
  memory->callbacks.emplace(memory->callbacks.begin(), callback, data);
}

void GetMemoryInfo(const Valid<Memory>& memory, cl_mem_info name, Reply reply) {
  const std::scoped_lock lock(memory->mutex);
  switch (name) {
    case CL_MEM_TYPE:
      return reply(memory->type);
    case CL_MEM_FLAGS:
      return reply(memory->flags);
    case CL_MEM_SIZE:
      return reply(size_t{memory->size});
    case CL_MEM_HOST_PTR:
      return reply(memory->own_memory ? memory->own_memory + memory->origin : nullptr);
    case CL_MEM_MAP_COUNT:
      return reply(static_cast<cl_uint>(memory->mappings.size()));
    case CL_MEM_REFERENCE_COUNT:
      return reply(memory->references());
    case CL_MEM_CONTEXT:
      return reply(memory->context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply(memory->parent ? memory->parent->handle() : nullptr);
    case CL_MEM_OFFSET:
      return reply(size_t{memory->type == CL_MEM_OBJECT_BUFFER ? memory->origin : 0});
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

void RequireMemoryFlags(cl_mem_flags flags) {
  Require((flags & ~(kAccessFlags | kHostAccessFlags | kPointerFlags)) == 0 &&
              std::popcount(flags & kAccessFlags) <= 1 &&
              std::popcount(flags & kHostAccessFlags) <= 1 &&
              ((flags & CL_MEM_USE_HOST_PTR) == 0 || std::popcount(flags & kPointerFlags) == 1),
          CL_INVALID_VALUE);
}

Memory::~Memory() {
  storage.reset();
  for (const auto& [callback, data] : callbacks) callback(handle(), data);
}

void Memory::Allocate(cl_mem_flags given, uint64_t bytes, void* pointer) {
  RequireMemoryFlags(given);
  Require(((given & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) == (pointer != nullptr),
          CL_INVALID_HOST_PTR);
  flags = given == 0 ? CL_MEM_READ_WRITE : given;
  size = bytes;
  if ((given & CL_MEM_USE_HOST_PTR) != 0) own_memory = static_cast<std::byte*>(pointer);
  storage = std::make_shared<Storage>(bytes, own_memory);
  if ((given & CL_MEM_COPY_HOST_PTR) != 0)
    std::memcpy(storage->Lend(Region::Line(0, bytes), Mode::kOut), pointer, bytes);
}

void Memory::ShareWith(std::shared_ptr<Memory> buffer, cl_mem_flags given, clutil::Range bytes) {
  RequireMemoryFlags(given);
  Require((given & kPointerFlags) == 0 && bytes.end <= buffer->size, CL_INVALID_VALUE);
  const auto narrowed = [&](cl_mem_flags group, cl_mem_flags all, cl_mem_flags none) {
    const cl_mem_flags own = given & group;
    const cl_mem_flags inherited = buffer->flags & group;
    if (own == 0) return inherited;
    Require(inherited == 0 || inherited == all || own == none || own == inherited,
            CL_INVALID_VALUE);
    return own;
  };
  flags = narrowed(kAccessFlags, CL_MEM_READ_WRITE, 0) |
          narrowed(kHostAccessFlags, 0, CL_MEM_HOST_NO_ACCESS) | (buffer->flags & kPointerFlags);
  storage = buffer->storage;
  origin = buffer->origin + bytes.begin;
  size = bytes.size();
  own_memory = buffer->own_memory;
  parent = std::move(buffer);
}

Region Memory::InStorage(Region region) const {
  Require(region.size[0] > 0 && region.hull().end <= size, CL_INVALID_VALUE);
  region.first += origin;
  return region;
}

void Memory::RequireHostMay(Mode mode) const {
  const cl_mem_flags against = CL_MEM_HOST_NO_ACCESS |
                               (mode != Mode::kIn ? CL_MEM_HOST_READ_ONLY : 0) |
                               (mode != Mode::kOut ? CL_MEM_HOST_WRITE_ONLY : 0);
  Require((flags & against) == 0, CL_INVALID_OPERATION);
}

void InstallMemory(cl_icd_dispatch& table) {
  table.clCreateBuffer = Entry<CreateBuffer>();
  table.clCreateSubBuffer = Entry<CreateSubBuffer>();
  table.clGetMemObjectInfo = Entry<GetMemoryInfo>();
  table.clSetMemObjectDestructorCallback = Entry<SetDestructorCallback>();
  table.clRetainMemObject = Entry<RetainObject<Memory>>();
  table.clReleaseMemObject = Entry<ReleaseObject<Memory>>();
}

}  // namespace virtual_device
