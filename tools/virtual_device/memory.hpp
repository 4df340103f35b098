#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "virtual_device/context.hpp"
#include "virtual_device/storage.hpp"

namespace virtual_device {

inline constexpr cl_mem_flags kAccessFlags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;

/// A buffer or a sub-buffer, or what an image has in common with those.
struct Memory : ObjectOf<cl_mem, CL_INVALID_MEM_OBJECT> {
  using Callback = void (*)(cl_mem, void*);
  struct Mapping {
    Region region;
    bool written;
  };

  ~Memory() override;

  /// Gives it so many bytes of its own. Refuses flags and a pointer that do not go together.
  void Allocate(cl_mem_flags given, uint64_t bytes, void* pointer);
  /// Gives it some of a buffer's. Refuses flags that allow more than the buffer's.
  void ShareWith(std::shared_ptr<Memory> buffer, cl_mem_flags given, clutil::Range bytes);

  /// Where one of its regions lies in the storage. Refuses one that goes beyond its end.
  Region InStorage(Region region) const;
  /// Refuses the call if its flags keep the host from doing that.
  void RequireHostMay(Mode mode) const;

  std::shared_ptr<Context> context;
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  std::shared_ptr<Memory> parent;
  std::shared_ptr<Storage> storage;
  uint64_t origin = 0;  ///< In the storage.
  uint64_t size = 0;
  std::byte* own_memory = nullptr;  ///< The program's, at the start of the storage.

  std::mutex mutex;  ///< Guards the two below.
  std::multimap<void*, Mapping> mappings;
  std::vector<std::pair<Callback, void*>> callbacks;
};

/// A parameter that refuses an image too.
struct ValidBuffer : Valid<Memory> {
  ValidBuffer(cl_mem handle) : Valid(handle) {  // NOLINT(google-explicit-constructor)
    Require(get()->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
  }
};

/// Refuses unknown flags, and those that exclude each other.
void RequireMemoryFlags(cl_mem_flags flags);

}  // namespace virtual_device
