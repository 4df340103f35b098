#pragma once

// The commands that move bytes, whether those are a buffer's or an image's.

#include <functional>
#include <memory>
#include <string>

#include "virtual_device/memory.hpp"
#include "virtual_device/queue.hpp"

namespace virtual_device {

/// A region that is known to lie within a memory object.
struct Part {
  Part(std::shared_ptr<Memory> whole, const Region& own)
      : memory(std::move(whole)), region(memory->InStorage(own)) {}

  std::shared_ptr<Memory> memory;
  Region region;  ///< In its storage.
};

/// What every such command is told.
struct Order {
  Queue& queue;
  cl_command_type type;
  EventArguments events;
  cl_bool blocking = CL_FALSE;
};

void EnqueueRead(const Order& order, const Part& from, void* to, const Region& target);
void EnqueueWrite(const Order& order, const void* from, const Region& source, const Part& to);
void EnqueueCopy(const Order& order, const Part& from, const Part& to);
/// The pattern's size divides that of a row.
void EnqueueFill(const Order& order, std::string pattern, const Part& to);
/// Returns the address of the part's first byte.
void* EnqueueMap(const Order& order, const Part& part, cl_map_flags flags);
void EnqueueUnmap(const Order& order, const std::shared_ptr<Memory>& memory, void* address);

}  // namespace virtual_device
