#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/runtime.hpp"

namespace clutil {
namespace detail {

/// Host memory that one device of a runtime can reach at the full speed of its link.
class PinnedMemory {
 public:
  /// A null `device` means the largest one that has memory of its own.
  PinnedMemory(const Runtime& runtime, const Device* device);

  void* Allocate(size_t bytes) const;
  void Free(void* memory) const noexcept;

  friend bool operator==(const PinnedMemory&, const PinnedMemory&) = default;
  PinnedMemory(const PinnedMemory&) = default;
  PinnedMemory& operator=(const PinnedMemory&) = default;

 private:
  std::shared_ptr<RuntimeState> runtime_;
  size_t device_ = 0;
};

template <class T>
struct PinnedAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  explicit PinnedAllocator(const PinnedMemory& source) : memory(source) {}
  template <class U>
  explicit PinnedAllocator(const PinnedAllocator<U>& other) : memory(other.memory) {}

  T* allocate(size_t count) { return static_cast<T*>(memory.Allocate(count * sizeof(T))); }
  void deallocate(T* elements, size_t /*count*/) noexcept { memory.Free(elements); }
  friend bool operator==(const PinnedAllocator&, const PinnedAllocator&) = default;

  PinnedMemory memory;
};

}  // namespace detail

/// A `std::vector` in pinned memory, which one device transfers without a staging copy. To other
/// devices it is ordinary memory, and so is a vector too large to pin. It keeps its runtime alive.
template <detail::PlainValue T>
class HostVector : public std::vector<T, detail::PinnedAllocator<T>> {
  using Allocator = detail::PinnedAllocator<T>;

 public:
  /// Pinned for the device with the most compute units among those with memory of their own.
  explicit HostVector(const Runtime& runtime, size_t count = 0, const T& value = T())
      : HostVector::vector(count, value, Allocator({runtime, nullptr})) {}
  /// Pinned for one of the runtime's devices.
  HostVector(const Runtime& runtime, const Device& device, size_t count = 0, const T& value = T())
      : HostVector::vector(count, value, Allocator({runtime, &device})) {}
};

}  // namespace clutil
