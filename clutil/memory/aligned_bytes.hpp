#pragma once

#include <cstddef>
#include <vector>

#include "launch/fit.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {

/// Host memory that is aligned for any OpenCL type. A vector with an allocator of its own would be
/// copied byte by byte.
class AlignedBytes {
 public:
  void resize(size_t size) {
    lines_.resize(DivideRoundingUp(size, sizeof(Line)));
    size_ = size;
  }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }
  const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }
  std::byte& operator[](size_t at) { return data()[at]; }
  const std::byte& operator[](size_t at) const { return data()[at]; }

 private:
  struct alignas(kBufferAlignment) Line {
    std::byte bytes[kBufferAlignment];
  };

  std::vector<Line> lines_;
  size_t size_ = 0;
};

}  // namespace clutil::detail
