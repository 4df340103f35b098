#include "tests/emulator/state.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

}  // namespace

State::State(const cl_icd_dispatch& below) : cl(below), machine(std::getenv("EMULATED_MACHINE")) {}

void Start(const cl_icd_dispatch& below) {
  state = new State(below);
  std::thread(OpenGatesOnTime).detach();
}

State& Shared() { return *state; }

Device* Find(cl_device_id id) {
  const auto found = std::ranges::find(state->machine.devices(), id, &Device::id);
  return found == state->machine.devices().end() ? nullptr : &*found;
}

bool IsPinned(cl_mem buffer) {
  const std::scoped_lock lock(state->mutex);
  const auto found = state->pinned.find(buffer);
  return found != state->pinned.end() && found->second;
}

cl_int Submit(cl_command_queue queue, Command command, cl_uint count, const cl_event* waits,
              cl_event* out, const Enqueue& enqueue) {
  Device& device = *Find(QueueInfo<cl_device_id>(queue, CL_QUEUE_DEVICE));
  const bool in_order = (QueueInfo<cl_bitfield>(queue, CL_QUEUE_PROPERTIES) &
                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  if (command.engine != Engine::kCompute && !device.discrete()) command = {};
  std::vector<cl_event> all(waits, waits + count);

  std::unique_lock lock(state->mutex);
  if (command.engine == Engine::kCompute) ++device.counters.launches;
  if (device.Shows("refuse")) return CL_OUT_OF_RESOURCES;
  double ready = in_order ? state->queue_end[queue] : 0;
  for (cl_event event : all) ready = std::max(ready, state->spans[event].end);
  const Span span = state->machine.Book(device, command, Now(), ready);
  state->queue_end[queue] = span.end;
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
  if (status == CL_SUCCESS && out != nullptr) {
    lock.lock();
    state->spans[*out] = span;
  }
  return status;
}

cl_int Reply(const void* data, size_t size, size_t capacity, void* value, size_t* size_out) {
  if (value != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, data, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

void Unmodelled(const char* what) {
  std::fprintf(stderr, "emulator: %s is not modelled\n", what);
  std::_Exit(3);
}

}  // namespace emulator

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void* param_value, size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return emulator::Reply(&version, sizeof version, param_value_size, param_value,
                         param_value_size_ret);
}

extern "C" cl_int clInitLayer(cl_uint /*num_entries*/, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table = *target_dispatch;
  emulator::Start(*target_dispatch);
  emulator::InstallObjects(table);
  emulator::InstallCommands(table);
  *num_entries_ret = sizeof table / sizeof(void*);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
