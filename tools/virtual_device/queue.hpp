#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "virtual_device/event.hpp"

namespace virtual_device {

struct Memory;

/// The last three arguments of a `clEnqueue…` call.
struct EventArguments {
  cl_uint count = 0;
  const cl_event* wait_list = nullptr;
  cl_event* event = nullptr;
};

struct Command {
  cl_command_type type;
  /// It has their storage to itself while it runs.
  std::vector<std::shared_ptr<Memory>> uses{};
  std::function<void()> work{};
  bool blocking = false;
  uint64_t bytes_read = 0;  ///< By the host, of the one object that it uses.
};

/// Runs commands one at a time, each on the first thread that gets to it: one of the pool, or one
/// that waits for the queue anyway.
class Queue : public ObjectOf<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  Queue(std::shared_ptr<Context> owner, cl_command_queue_properties given)
      : context(std::move(owner)), properties(given) {}

  bool profiled() const { return (properties & CL_QUEUE_PROFILING_ENABLE) != 0; }
  void Enqueue(Command command, const EventArguments& events);
  /// Whether a launch is ready to follow the command that is running.
  bool NextIsLaunch();
  /// Whether nothing but reads come before one of most of this buffer.
  bool ReadsNext(const Memory& buffer) const;

  /// Sees to it that what is ready will run. Needs the context's lock.
  void Start();
  /// Runs a command, unless none is ready or one is running. Releases the lock meanwhile.
  bool RunNext(std::unique_lock<std::mutex>& lock);

  const std::shared_ptr<Context> context;
  const cl_command_queue_properties properties;

 private:
  struct Pending {
    Command command;
    std::shared_ptr<Event> event;
    std::vector<std::shared_ptr<Event>> waits;
  };

  std::deque<Pending>::iterator FirstReady();
  cl_int Execute(const Command& command) const;

  std::deque<Pending> pending_;
  bool running_ = false;
  bool has_thread_ = false;
};

}  // namespace virtual_device
