#pragma once

#include <cstddef>
#include <cstdint>

namespace clutil::detail {

/// Host memory that is zero, is aligned for any device, and takes no room until it is used.
class Pages {
 public:
  /// If most of it will never be used, it is `sparse` and may exceed the host's memory.
  explicit Pages(uint64_t bytes, bool sparse = false);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return static_cast<std::byte*>(first_); }

 private:
  uint64_t bytes_;
  void* first_;
};

}  // namespace clutil::detail
