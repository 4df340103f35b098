#pragma once

#include <cstddef>
#include <span>

#include "clutil/devices/buffer.hpp"
#include "clutil/devices/device.hpp"
#include "clutil/devices/handle.hpp"
#include "clutil/devices/image.hpp"

namespace clutil {

/// A command queue. Copies share it. Its transfers return when they are complete.
class Queue {
 public:
  /// Makes an in-order queue with profiling.
  explicit Queue(const Device& device);
  /// Shares an existing queue; the caller keeps its own reference.
  explicit Queue(cl_command_queue queue) : handle_(Handle<cl_command_queue>::Share(queue)) {}

  cl_command_queue get() const { return handle_.get(); }

  /// Copies to or from the buffer, starting `offset` bytes into it.
  void Write(const Buffer& to, std::span<const std::byte> from, size_t offset = 0) const;
  void Read(const Buffer& from, std::span<std::byte> to, size_t offset = 0) const;
  /// Copies all of an image's pixels, tightly packed.
  void Write(const Image& to, std::span<const std::byte> from) const;
  void Read(const Image& from, std::span<std::byte> to) const;

  /// Waits for all commands, without spinning.
  void Finish() const;

 private:
  Handle<cl_command_queue> handle_;
};

}  // namespace clutil
