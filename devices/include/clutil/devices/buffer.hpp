#pragma once

#include <cstddef>

#include "clutil/devices/device.hpp"
#include "clutil/devices/handle.hpp"

namespace clutil {

/// A buffer on one device. Copies share it.
class Buffer {
 public:
  /// Allocates `bytes` and, if `contents` is given, fills them from there.
  Buffer(const Device& device, size_t bytes, const void* contents = nullptr);
  /// Shares an existing buffer; the caller keeps its own reference.
  explicit Buffer(cl_mem buffer);

  cl_mem get() const { return handle_.get(); }
  size_t bytes() const;

 private:
  Handle<cl_mem> handle_;
};

}  // namespace clutil
