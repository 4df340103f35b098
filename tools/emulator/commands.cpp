// What transfers cost the modelled device, and the times that events report.

#include "emulator/state.hpp"

namespace emulator {
namespace {

uint64_t Volume(const size_t* box) { return box != nullptr ? box[0] * box[1] * box[2] : 0; }

uint64_t ImageBytes(cl_mem image, const size_t* box) {
  size_t pixel = 0;
  Shared().cl.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, nullptr);
  return pixel * Volume(box);
}

Command Transfer(Engine link, cl_mem memory, uint64_t bytes) {
  return {.engine = link, .amount = bytes, .written = link == Engine::kUpload ? memory : nullptr};
}

// A copy between pinned host memory and device memory crosses the link.
Command Copy(cl_mem from, cl_mem to, uint64_t bytes) {
  const Engine link = IsPinned(from) ? Engine::kUpload : Engine::kDownload;
  return {.engine = IsPinned(from) == IsPinned(to) ? Engine::kNone : link,
          .amount = bytes,
          .written = to};
}

constexpr auto kFree = [](auto...) { return Command{}; };
constexpr auto kFill = [](auto, cl_mem memory, auto...) { return Command{.written = memory}; };

// NOLINTBEGIN(google-readability-casting): it takes `Link` for a cast
template <Engine Link>
constexpr auto kLinear = [](auto, cl_mem buffer, cl_bool, size_t, size_t bytes, auto) {
  return Transfer(Link, buffer, bytes);
};
template <Engine Link>
constexpr auto kRectangle = [](auto, cl_mem buffer, cl_bool, auto, auto, const size_t* box,
                               auto...) { return Transfer(Link, buffer, Volume(box)); };
template <Engine Link>
constexpr auto kPixels = [](auto, cl_mem image, cl_bool, auto, const size_t* box, auto...) {
  return Transfer(Link, image, ImageBytes(image, box));
};
// NOLINTEND(google-readability-casting)

constexpr auto kCopyLinear = [](auto, cl_mem from, cl_mem to, size_t, size_t, size_t bytes) {
  return Copy(from, to, bytes);
};
constexpr auto kCopyRectangle = [](auto, cl_mem from, cl_mem to, auto, auto, const size_t* box,
                                   auto...) { return Copy(from, to, Volume(box)); };
constexpr auto kCopyImage = [](auto, cl_mem from, cl_mem to, auto, auto, const size_t* box) {
  return Copy(from, to, ImageBytes(to, box));
};
constexpr auto kCopyFromImage = [](auto, cl_mem from, cl_mem to, auto, const size_t* box, size_t) {
  return Copy(from, to, ImageBytes(from, box));
};

// Maps by `call`, which takes a wait list and a place for the status.
template <class Call>
void* Map(cl_command_queue queue, cl_mem memory, cl_map_flags flags, uint64_t bytes, cl_uint count,
          const cl_event* list, cl_event* out, cl_int* status_out, const Call& call) {
  const bool pinned = IsPinned(memory);
  const bool moves = !pinned && (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
  void* pointer = nullptr;
  const auto enqueue = [&](cl_uint n, const cl_event* waits) {
    cl_int status = CL_SUCCESS;
    pointer = call(n, waits, &status);
    return status;
  };
  const cl_int status = Submit(queue, moves ? Command{Engine::kDownload, bytes} : Command{}, count,
                               list, out, enqueue);
  if (status_out != nullptr) *status_out = status;
  const std::scoped_lock lock(Shared().mutex);
  Shared().mapped_for_write[pointer] = pinned || flags == CL_MAP_READ ? 0 : bytes;
  return pointer;
}

void* MapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block, cl_map_flags flags,
                size_t offset, size_t size, cl_uint count, const cl_event* list, cl_event* out,
                cl_int* status) {
  return Map(queue, buffer, flags, size, count, list, out, status,
             [&](cl_uint n, const cl_event* waits, cl_int* own) {
               return Shared().cl.clEnqueueMapBuffer(queue, buffer, block, flags, offset, size, n,
                                                     waits, out, own);
             });
}

void* MapImage(cl_command_queue queue, cl_mem image, cl_bool block, cl_map_flags flags,
               const size_t* origin, const size_t* box, size_t* row_pitch, size_t* slice_pitch,
               cl_uint count, const cl_event* list, cl_event* out, cl_int* status) {
  return Map(queue, image, flags, ImageBytes(image, box), count, list, out, status,
             [&](cl_uint n, const cl_event* waits, cl_int* own) {
               return Shared().cl.clEnqueueMapImage(queue, image, block, flags, origin, box,
                                                    row_pitch, slice_pitch, n, waits, out, own);
             });
}

Command UnmapCost(cl_command_queue /*queue*/, cl_mem memory, void* pointer) {
  const std::scoped_lock lock(Shared().mutex);
  const size_t size = Shared().mapped_for_write[pointer];
  return size > 0 ? Transfer(Engine::kUpload, memory, size) : Command{};
}

cl_int GetProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void* value,
                        size_t* size) {
  const cl_int status = Shared().cl.clGetEventProfilingInfo(event, name, capacity, value, size);
  const std::scoped_lock lock(Shared().mutex);
  const Span span = Shared().spans[event];
  if (status != CL_SUCCESS || span.queued == 0) return status;
  const double time = name < CL_PROFILING_COMMAND_START    ? span.queued
                      : name == CL_PROFILING_COMMAND_START ? span.start
                                                           : span.end;
  const auto nanoseconds = static_cast<cl_ulong>(time * 1e9);
  return Reply(&nanoseconds, sizeof nanoseconds, capacity, value, size);
}

cl_event CreateUserEvent(cl_context context, cl_int* status) {
  cl_event event = Shared().cl.clCreateUserEvent(context, status);
  const std::scoped_lock lock(Shared().mutex);
  Shared().spans.erase(event);  // the address may have belonged to a released command
  return event;
}

}  // namespace

void InstallCommands(cl_icd_dispatch& table) {
#define ROUTE(call, cost) table.call = kRouted<&cl_icd_dispatch::call, cost>
  ROUTE(clEnqueueWriteBuffer, kLinear<Engine::kUpload>);
  ROUTE(clEnqueueReadBuffer, kLinear<Engine::kDownload>);
  ROUTE(clEnqueueWriteBufferRect, kRectangle<Engine::kUpload>);
  ROUTE(clEnqueueReadBufferRect, kRectangle<Engine::kDownload>);
  ROUTE(clEnqueueWriteImage, kPixels<Engine::kUpload>);
  ROUTE(clEnqueueReadImage, kPixels<Engine::kDownload>);
  ROUTE(clEnqueueCopyBuffer, kCopyLinear);
  ROUTE(clEnqueueCopyBufferRect, kCopyRectangle);
  ROUTE(clEnqueueCopyImage, kCopyImage);
  ROUTE(clEnqueueCopyBufferToImage, kCopyImage);
  ROUTE(clEnqueueCopyImageToBuffer, kCopyFromImage);
  ROUTE(clEnqueueFillBuffer, kFill);
  ROUTE(clEnqueueFillImage, kFill);
  ROUTE(clEnqueueUnmapMemObject, UnmapCost);
  ROUTE(clEnqueueMigrateMemObjects, kFree);  // only a hint: the kernel that needs the data pays
  ROUTE(clEnqueueMarkerWithWaitList, kFree);
  ROUTE(clEnqueueBarrierWithWaitList, kFree);
#undef ROUTE
  table.clEnqueueMapBuffer = MapBuffer;
  table.clEnqueueMapImage = MapImage;
  table.clEnqueueMarker = [](cl_command_queue queue, cl_event* out) {
    return kRouted<&cl_icd_dispatch::clEnqueueMarkerWithWaitList, kFree>(
        queue, 0U, static_cast<const cl_event*>(nullptr), out);
  };
  table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event* waits) {
    return kRouted<&cl_icd_dispatch::clEnqueueBarrierWithWaitList, kFree>(
        queue, count, waits, static_cast<cl_event*>(nullptr));
  };
  table.clGetEventProfilingInfo = GetProfilingInfo;
  table.clCreateUserEvent = CreateUserEvent;
}

}  // namespace emulator
