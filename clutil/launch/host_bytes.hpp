#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

/// Part of an array in host memory. The array may lie in runs with gaps between them; `bytes`
/// counts as if there were none.
struct HostBytes {
  std::byte* array = nullptr;
  Range bytes;
  uint64_t run = 0;
  uint64_t pitch = 0;  ///< From one run to the next; equal to `run` if there are no gaps.
  /// To be held for a copy, where one thread may read bytes that another writes back unchanged.
  std::mutex* lock = nullptr;

  static HostBytes Of(std::span<std::byte> memory) { return {memory.data(), {0, memory.size()}}; }

  uint64_t size() const { return bytes.size(); }
  /// So many bytes from `offset` on, or all that are left.
  HostBytes Part(uint64_t offset, uint64_t count) const;
  bool contiguous() const { return run == pitch || bytes.begin / run == (bytes.end - 1) / run; }
  std::byte* Address(uint64_t byte) const {
    return array + (run == pitch ? byte : byte / run * pitch + byte % run);
  }
  std::byte* front() const { return Address(bytes.begin); }
  /// From the first byte's address to that after the last.
  Range addresses() const;

  std::unique_lock<std::mutex> Lock() const {
    return lock != nullptr ? std::unique_lock(*lock) : std::unique_lock<std::mutex>();
  }
  void PackInto(std::byte* dense) const;
  void UnpackFrom(const std::byte* dense) const;
};

/// Whether two parts may share a byte. Runs that interleave at the same pitch do not.
bool MayOverlap(const HostBytes& a, const HostBytes& b);

}  // namespace clutil::detail
