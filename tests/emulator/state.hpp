#pragma once

// What the parts of the layer share. Every command really runs, but behind a gate: a user event
// that opens at the moment when the modelled device would finish it.

#include <CL/cl_layer.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "tests/emulator/machine.hpp"

namespace emulator {

struct Allocation {
  uint64_t* live_bytes = nullptr;  ///< The total that it counts in.
  uint64_t bytes = 0;
  int references = 1;
};

struct State {
  explicit State(const cl_icd_dispatch& below);

  const cl_icd_dispatch& cl;
  std::mutex mutex;  ///< Guards all below.
  Machine machine;
  std::map<cl_event, Span> spans;
  std::map<cl_command_queue, double> queue_end;
  std::map<void*, size_t> mapped_for_write;
  std::map<cl_mem, bool> pinned;  ///< In the host memory of a device that has its own.
  std::map<cl_mem, Allocation> allocations;
  std::multimap<double, cl_event> gates;
  std::condition_variable new_gate;
};

/// Makes the state. It is never destroyed, as the thread that opens gates outlives `main`.
void Start(const cl_icd_dispatch& below);
State& Shared();

/// Null for a device that the machine file does not cover.
Device* Find(cl_device_id id);
bool IsPinned(cl_mem buffer);

using Enqueue = std::function<cl_int(cl_uint count, const cl_event* waits)>;
/// Books `command`, then calls `enqueue` with a wait list that holds it until it is due.
cl_int Submit(cl_command_queue queue, Command command, cl_uint count, const cl_event* waits,
              cl_event* out, const Enqueue& enqueue);

/// Answers a `clGet…Info` call.
cl_int Reply(const void* data, size_t size, size_t capacity, void* value, size_t* size_out);
/// Ends the process, where going on would give figures that mean nothing.
[[noreturn]] void Unmodelled(const char* what);

void InstallObjects(cl_icd_dispatch& table);
void InstallCommands(cl_icd_dispatch& table);

}  // namespace emulator
