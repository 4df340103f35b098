#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "virtual_device/object.hpp"

namespace virtual_device {

struct Context : ObjectOf<cl_context, CL_INVALID_CONTEXT> {
  using Listener = void (*)(const char*, const void*, size_t, void*);

  /// A command could not run. What would follow it must not compute from what it has left, so all
  /// later commands of the context fail too.
  void Fail(const std::string& cause);

  std::vector<cl_context_properties> properties;
  Listener listener = nullptr;
  void* listener_data = nullptr;
  std::atomic<bool> failed = false;

  std::mutex mutex;                  ///< Guards the state of its queues and events.
  std::condition_variable progress;  ///< An event has ended.
};

}  // namespace virtual_device
