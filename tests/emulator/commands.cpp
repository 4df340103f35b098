// What each kind of command costs the modelled device.

#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "tests/emulator/state.hpp"

namespace emulator {
namespace {

// Routes a call that ends in (count, wait list, event) through `Submit`. `Cost` sees the arguments
// between the queue and those three.
template <auto Call, auto Cost>
constexpr auto kRouted = [](cl_command_queue queue, auto... arguments) -> cl_int {
  constexpr size_t kOwn = sizeof...(arguments) - 3;
  const std::tuple all(arguments...);
  return [&]<size_t... I>(std::index_sequence<I...>) {
    cl_event* out = std::get<kOwn + 2>(all);
    return Submit(queue, Cost(std::get<I>(all)...), std::get<kOwn>(all), std::get<kOwn + 1>(all),
                  out, [&](cl_uint count, const cl_event* waits) {
                    return (Shared().cl.*Call)(queue, std::get<I>(all)..., count, waits, out);
                  });
  }
  (std::make_index_sequence<kOwn>());
};

constexpr auto kFree = [](auto...) { return Command{}; };

template <Engine Link>
constexpr auto kLinear = [](cl_mem, cl_bool, size_t, size_t bytes, auto) {
  return Command{.engine = Link, .amount = bytes};
};

template <Engine Link>
constexpr auto kRectangle = [](cl_mem, cl_bool, auto, auto, const size_t* box, auto...) {
  return Command{.engine = Link, .amount = box[0] * box[1] * box[2]};
};

// A copy between pinned host memory and device memory crosses the link.
Command CopyCost(cl_mem from, cl_mem to, size_t /*from_offset*/, size_t /*to_offset*/,
                 size_t bytes) {
  if (IsPinned(from) == IsPinned(to)) return {};
  return {IsPinned(from) ? Engine::kUpload : Engine::kDownload, bytes};
}

constexpr auto kCopyRectangle = [](cl_mem from, cl_mem to, auto, auto, const size_t* box, auto...) {
  return CopyCost(from, to, 0, 0, box[0] * box[1] * box[2]);
};

Command KernelCost(cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                   const size_t* /*local*/) {
  Command command{Engine::kCompute, 1};
  for (cl_uint d = 0; d < dimensions; ++d) {
    // An offset that points past the loop carries some other value, not an index.
    const size_t skipped = offset != nullptr ? offset[d] * command.amount : 0;
    if (static_cast<double>(skipped) < Shared().machine.items()) command.first += skipped;
    command.amount *= global[d];
  }
  std::array<char, 256> name{};
  Shared().cl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  const bool probe = command.amount == 1 && std::string_view(name.data()).ends_with("_probe");
  return probe ? Command{} : command;
}

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  cl_mem buffer = nullptr;
  if (value != nullptr && size == sizeof buffer) Reply(value, size, size, &buffer, nullptr);
  if (IsPinned(buffer)) Unmodelled("a kernel that reads pinned host memory over the link");
  return Shared().cl.clSetKernelArg(kernel, index, size, value);
}

void* Map(cl_command_queue queue, cl_mem buffer, cl_bool block, cl_map_flags flags, size_t offset,
          size_t size, cl_uint count, const cl_event* list, cl_event* out, cl_int* status_out) {
  const bool pinned = IsPinned(buffer);
  const bool moves = !pinned && (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
  void* pointer = nullptr;
  const auto enqueue = [&](cl_uint n, const cl_event* waits) {
    cl_int status = CL_SUCCESS;
    pointer = Shared().cl.clEnqueueMapBuffer(queue, buffer, block, flags, offset, size, n, waits,
                                             out, &status);
    return status;
  };
  const cl_int status = Submit(queue, moves ? Command{Engine::kDownload, size} : Command{}, count,
                               list, out, enqueue);
  if (status_out != nullptr) *status_out = status;
  const std::scoped_lock lock(Shared().mutex);
  Shared().mapped_for_write[pointer] = pinned || flags == CL_MAP_READ ? 0 : size;
  return pointer;
}

Command UnmapCost(cl_mem /*buffer*/, void* pointer) {
  const std::scoped_lock lock(Shared().mutex);
  const size_t size = Shared().mapped_for_write[pointer];
  return size > 0 ? Command{Engine::kUpload, size} : Command{};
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
  ROUTE(clEnqueueNDRangeKernel, KernelCost);
  ROUTE(clEnqueueWriteBuffer, kLinear<Engine::kUpload>);
  ROUTE(clEnqueueReadBuffer, kLinear<Engine::kDownload>);
  ROUTE(clEnqueueWriteBufferRect, kRectangle<Engine::kUpload>);
  ROUTE(clEnqueueReadBufferRect, kRectangle<Engine::kDownload>);
  ROUTE(clEnqueueCopyBuffer, CopyCost);
  ROUTE(clEnqueueCopyBufferRect, kCopyRectangle);
  ROUTE(clEnqueueFillBuffer, kFree);
  ROUTE(clEnqueueUnmapMemObject, UnmapCost);
  ROUTE(clEnqueueMarkerWithWaitList, kFree);
  ROUTE(clEnqueueBarrierWithWaitList, kFree);
#undef ROUTE
  table.clEnqueueMapBuffer = Map;
  table.clSetKernelArg = SetKernelArg;
  table.clGetEventProfilingInfo = GetProfilingInfo;
  table.clCreateUserEvent = CreateUserEvent;
}

}  // namespace emulator
