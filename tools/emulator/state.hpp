#pragma once

// What the parts of the layer share. Every command really runs, but behind a gate: a user event
// that opens at the moment when the modelled device would finish it.

#include <CL/cl_layer.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "devices/declared_work.hpp"
#include "emulator/timing.hpp"

namespace emulator {

/// A buffer or an image.
struct Memory {
  uint64_t bytes = 0;
  bool pinned = false;  ///< In host memory, where a device with memory of its own can reach it.
  bool read_only = false;
  bool filled = false;
  std::set<const Device*> current{};  ///< Where its contents are, besides the host.
  uint64_t* live_bytes = nullptr;     ///< The total that it counts in, if any.
  int references = 1;
};

/// What has been set on a kernel.
struct Arguments {
  std::map<cl_uint, cl_mem> memory;
  std::optional<clutil::detail::DeclaredItems> declared;
  std::optional<std::vector<std::pair<std::string, double>>> costs;  ///< As in `DeclaredCost`.
};

struct State {
  const cl_icd_dispatch& cl;
  std::mutex mutex{};  ///< Guards all below.
  Timing timing;
  std::map<cl_event, Span> spans{};
  std::map<cl_command_queue, double> queue_end{};
  std::map<void*, size_t> mapped_for_write{};
  std::map<cl_mem, Memory> memory{};
  std::map<cl_kernel, Arguments> arguments{};
  std::multimap<double, cl_event> gates{};
  std::condition_variable new_gate{};
};

State& Shared();

/// Null for a device that the machine file does not cover.
Device* Find(cl_device_id id);
/// Null for a queue that is not valid.
Device* DeviceOf(cl_command_queue queue);
std::vector<Device*> DevicesOf(cl_context context);
bool IsPinned(cl_mem buffer);

using Enqueue = std::function<cl_int(cl_uint count, const cl_event* waits)>;
/// Books `command`, then calls `enqueue` with a wait list that holds it until it is due.
cl_int Submit(cl_command_queue queue, Command command, cl_uint count, const cl_event* waits,
              cl_event* out, const Enqueue& enqueue);

/// Routes a call that ends in (count, wait list, event) through `Submit`. `Cost` sees all
/// arguments before those three.
template <auto Call, auto Cost>
constexpr auto kRouted = [](auto... arguments) -> cl_int {
  constexpr size_t kOwn = sizeof...(arguments) - 3;
  const std::tuple all(arguments...);
  return [&]<size_t... I>(std::index_sequence<I...>) {
    cl_event* out = std::get<kOwn + 2>(all);
    return Submit(std::get<0>(all), Cost(std::get<I>(all)...), std::get<kOwn>(all),
                  std::get<kOwn + 1>(all), out, [&](cl_uint count, const cl_event* waits) {
                    return (Shared().cl.*Call)(std::get<I>(all)..., count, waits, out);
                  });
  }
  (std::make_index_sequence<kOwn>());
};

/// Answers a `clGet…Info` call.
cl_int Reply(const void* data, size_t size, size_t capacity, void* value, size_t* size_out);
/// How a `clCreate…` call fails.
inline std::nullptr_t Failed(cl_int status, cl_int* out) {
  if (out != nullptr) *out = status;
  return nullptr;
}

void InstallCommands(cl_icd_dispatch& table);
void InstallDevices(cl_icd_dispatch& table);
void InstallKernels(cl_icd_dispatch& table);
void InstallMemory(cl_icd_dispatch& table);
void InstallRefusals(cl_icd_dispatch& table);

}  // namespace emulator
