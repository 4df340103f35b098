// The commands on buffers, in terms of regions.

#include <bit>

#include "virtual_device/transfers.hpp"

namespace virtual_device {
namespace {

Region Box(const size_t* origin, const size_t* size, size_t row_pitch, size_t slice_pitch) {
  return Region::Box(Region::TripleAt(origin), Region::TripleAt(size), row_pitch, slice_pitch);
}

void ReadBuffer(const Valid<Queue>& queue, const ValidBuffer& buffer, cl_bool blocking,
                size_t offset, size_t size, void* to, EventArguments events) {
  EnqueueRead({*queue, CL_COMMAND_READ_BUFFER, events, blocking},
              {buffer, Region::Line(offset, size)}, to, Region::Line(0, size));
}

void WriteBuffer(const Valid<Queue>& queue, const ValidBuffer& buffer, cl_bool blocking,
                 size_t offset, size_t size, const void* from, EventArguments events) {
  EnqueueWrite({*queue, CL_COMMAND_WRITE_BUFFER, events, blocking}, from, Region::Line(0, size),
               {buffer, Region::Line(offset, size)});
}

void CopyBuffer(const Valid<Queue>& queue, const ValidBuffer& from, const ValidBuffer& to,
                size_t source, size_t target, size_t size, EventArguments events) {
  EnqueueCopy({*queue, CL_COMMAND_COPY_BUFFER, events}, {from, Region::Line(source, size)},
              {to, Region::Line(target, size)});
}

void ReadBufferRect(const Valid<Queue>& queue, const ValidBuffer& buffer, cl_bool blocking,
                    const size_t* origin, const size_t* host_origin, const size_t* size,
                    size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                    size_t host_slice_pitch, void* to, EventArguments events) {
  EnqueueRead({*queue, CL_COMMAND_READ_BUFFER_RECT, events, blocking},
              {buffer, Box(origin, size, row_pitch, slice_pitch)}, to,
              Box(host_origin, size, host_row_pitch, host_slice_pitch));
}

void WriteBufferRect(const Valid<Queue>& queue, const ValidBuffer& buffer, cl_bool blocking,
                     const size_t* origin, const size_t* host_origin, const size_t* size,
                     size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                     size_t host_slice_pitch, const void* from, EventArguments events) {
  EnqueueWrite({*queue, CL_COMMAND_WRITE_BUFFER_RECT, events, blocking}, from,
               Box(host_origin, size, host_row_pitch, host_slice_pitch),
               {buffer, Box(origin, size, row_pitch, slice_pitch)});
}

void CopyBufferRect(const Valid<Queue>& queue, const ValidBuffer& from, const ValidBuffer& to,
                    const size_t* from_origin, const size_t* to_origin, const size_t* size,
                    size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch,
                    size_t to_slice_pitch, EventArguments events) {
  EnqueueCopy({*queue, CL_COMMAND_COPY_BUFFER_RECT, events},
              {from, Box(from_origin, size, from_row_pitch, from_slice_pitch)},
              {to, Box(to_origin, size, to_row_pitch, to_slice_pitch)});
}

void FillBuffer(const Valid<Queue>& queue, const ValidBuffer& buffer, const void* pattern,
                size_t pattern_size, size_t offset, size_t size, EventArguments events) {
  Require(pattern != nullptr && std::has_single_bit(pattern_size) &&
              pattern_size <= sizeof(cl_long16) && (offset | size) % pattern_size == 0,
          CL_INVALID_VALUE);
  if (size == 0 && offset <= buffer->size)
    return queue->Enqueue({CL_COMMAND_FILL_BUFFER, {buffer}}, events);
  EnqueueFill({*queue, CL_COMMAND_FILL_BUFFER, events},
              {static_cast<const char*>(pattern), pattern_size},
              {buffer, Region::Line(offset, size)});
}

void* MapBuffer(const Valid<Queue>& queue, const ValidBuffer& buffer, cl_bool blocking,
                cl_map_flags flags, size_t offset, size_t size, EventArguments events) {
  return EnqueueMap({*queue, CL_COMMAND_MAP_BUFFER, events, blocking},
                    {buffer, Region::Line(offset, size)}, flags);
}

void Unmap(const Valid<Queue>& queue, const Valid<Memory>& memory, void* address,
           EventArguments events) {
  EnqueueUnmap({*queue, CL_COMMAND_UNMAP_MEM_OBJECT, events}, memory, address);
}

// Only a launch shows which member needs which bytes.
void Migrate(const Valid<Queue>& queue, cl_uint count, const cl_mem* list,
             cl_mem_migration_flags flags, EventArguments events) {
  constexpr cl_mem_migration_flags kKnown =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  Require(count > 0 && list != nullptr && (flags & ~kKnown) == 0, CL_INVALID_VALUE);
  const std::vector<Valid<Memory>> objects(list, list + count);
  queue->Enqueue({CL_COMMAND_MIGRATE_MEM_OBJECTS, {objects.begin(), objects.end()}}, events);
}

}  // namespace

void InstallBufferCommands(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = Entry<ReadBuffer>();
  table.clEnqueueWriteBuffer = Entry<WriteBuffer>();
  table.clEnqueueCopyBuffer = Entry<CopyBuffer>();
  table.clEnqueueReadBufferRect = Entry<ReadBufferRect>();
  table.clEnqueueWriteBufferRect = Entry<WriteBufferRect>();
  table.clEnqueueCopyBufferRect = Entry<CopyBufferRect>();
  table.clEnqueueFillBuffer = Entry<FillBuffer>();
  table.clEnqueueMapBuffer = Entry<MapBuffer>();
  table.clEnqueueUnmapMemObject = Entry<Unmap>();
  table.clEnqueueMigrateMemObjects = Entry<Migrate>();
}

}  // namespace virtual_device
