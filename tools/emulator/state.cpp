#include "emulator/state.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

namespace emulator {
namespace {

using Seconds = std::chrono::duration<double>;

State* state = nullptr;

double Now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void OpenGatesOnTime() {
  std::unique_lock lock(state->mutex);
  for (;;) {
    const double wait = state->gates.empty() ? 1 : state->gates.begin()->first - Now();
    if (wait > 0) {
      state->new_gate.wait_for(lock, Seconds(std::min(wait, 1.0)));
      continue;
    }
    cl_event gate = state->gates.extract(state->gates.begin()).mapped();
    lock.unlock();
    state->cl.clSetUserEventStatus(gate, CL_COMPLETE);
    state->cl.clReleaseEvent(gate);
    lock.lock();
  }
}

template <class T>
T QueueInfo(cl_command_queue queue, cl_command_queue_info name) {
  T value{};
  state->cl.clGetCommandQueueInfo(queue, name, sizeof value, &value, nullptr);
  return value;
}

// The state is never destroyed, as the thread that opens gates outlives `main`.
void Start(const cl_icd_dispatch& below) {
  const char* const path = std::getenv("CLUTIL_EMULATED_MACHINE");
  try {
    std::ostringstream text;
    text << std::ifstream(path != nullptr ? path : "").rdbuf();
    state = new State{.cl = below, .timing = Timing(clutil::detail::ReadMachine(text.str()))};
  } catch (const clutil::detail::BadMachine& error) {
    // The loader would go on without the layer, and the program with the real devices.
    std::fprintf(stderr, "clutil emulate: cannot read the machine: %s\n", error.what());
    std::_Exit(1);
  }
  std::thread(OpenGatesOnTime).detach();
}

}  // namespace

State& Shared() { return *state; }

Device* Find(cl_device_id id) {
  const auto found = std::ranges::find(state->timing.devices(), id, &Device::id);
  return id == nullptr || found == state->timing.devices().end() ? nullptr : &*found;
}

Device* DeviceOf(cl_command_queue queue) {
  return Find(QueueInfo<cl_device_id>(queue, CL_QUEUE_DEVICE));
}

std::vector<Device*> DevicesOf(cl_context context) {
  std::vector<cl_device_id> ids(state->timing.devices().size());
  state->cl.clGetContextInfo(context, CL_CONTEXT_DEVICES, ids.size() * sizeof ids[0], ids.data(),
                             nullptr);
  std::vector<Device*> devices(ids.size());
  std::ranges::transform(ids, devices.begin(), Find);
  std::erase(devices, nullptr);
  return devices;
}

bool IsPinned(cl_mem buffer) {
  const std::scoped_lock lock(state->mutex);
  const auto found = state->memory.find(buffer);
  return found != state->memory.end() && found->second.pinned;
}

cl_int Submit(cl_command_queue queue, Command command, cl_uint count, const cl_event* waits,
              cl_event* out, const Enqueue& enqueue) {
  if (DeviceOf(queue) == nullptr || (count == 0) != (waits == nullptr))
    return enqueue(count, waits);
  Device& device = *DeviceOf(queue);
  const bool in_order = (QueueInfo<cl_bitfield>(queue, CL_QUEUE_PROPERTIES) &
                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (command.engine != Engine::kCompute && !device.discrete()) command.engine = Engine::kNone;
  std::vector<cl_event> all(waits, waits + count);

  std::unique_lock lock(state->mutex);
  if (command.engine == Engine::kCompute) ++device.counters.launches;
  if (device.failed() && !device.spec.hangs) return CL_OUT_OF_RESOURCES;
  if (const auto found = state->memory.find(command.written); found != state->memory.end()) {
    found->second.filled = true;
    found->second.current = {&device};
  }
  double ready = in_order ? state->queue_end[queue] : 0;
  for (cl_event event : all) ready = std::max(ready, state->spans[event].end);
  const auto before = std::tuple(device.free_at, device.counters, state->queue_end[queue]);
  const Span span = state->timing.Book(device, command, Now(), ready);
  state->queue_end[queue] = span.end;
  const auto booked = device.free_at;
  lock.unlock();

  const bool gated = command.engine != Engine::kNone;
  if (gated) {
    auto* const context = QueueInfo<cl_context>(queue, CL_QUEUE_CONTEXT);
    all.push_back(state->cl.clCreateUserEvent(context, nullptr));
    state->cl.clRetainEvent(all.back());
    lock.lock();
    state->gates.emplace(span.end, all.back());
    lock.unlock();
    state->new_gate.notify_one();
  }
  const cl_int status =
      enqueue(static_cast<cl_uint>(all.size()), all.empty() ? nullptr : all.data());
  if (gated) state->cl.clReleaseEvent(all.back());
  lock.lock();
  if (status == CL_SUCCESS && out != nullptr) state->spans[*out] = span;
  // What the driver rejects costs nothing, unless another thread has already booked behind it.
  if (status != CL_SUCCESS && device.free_at == booked) {
    std::tie(device.free_at, device.counters, state->queue_end[queue]) = before;
  }
  return status;
}

cl_int Reply(const void* data, size_t size, size_t capacity, void* value, size_t* size_out) {
  if (value != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, data, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

}  // namespace emulator

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return emulator::Reply(&version, sizeof version, param_value_size, param_value,
                         param_value_size_ret);
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint /*num_entries*/, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table = *target_dispatch;
  emulator::Start(*target_dispatch);
  emulator::InstallCommands(table);
  emulator::InstallDevices(table);
  emulator::InstallKernels(table);
  emulator::InstallMemory(table);
  emulator::InstallRefusals(table);
  *num_entries_ret = sizeof table / sizeof(void*);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
