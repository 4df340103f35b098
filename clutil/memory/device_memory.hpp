#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "clutil/devices/device.hpp"
#include "launch/range_claims.hpp"
#include "memory/block_pool.hpp"
#include "memory/budget.hpp"
#include "memory/copier.hpp"

namespace clutil::detail {

class QueueSet;
class ResidentArray;

/// What all devices of a runtime share of the host.
struct SharedHost {
  RangeClaims
      in_place;  ///< The addresses that a device, unless it is coherent, has a buffer around.
  std::atomic<int> cpu_pieces = 0;  ///< In flight on CPU devices.
  std::atomic<int> overdue = 0;     ///< `QueueSet::Watched` calls that have gone silent.

  struct Uncount {
    void operator()(std::atomic<int>* count) const { --*count; }
  };
  using Counted = std::unique_ptr<std::atomic<int>, Uncount>;
  /// Adds one to a count until the result is dropped.
  static Counted Count(std::atomic<int>& count) {
    ++count;
    return Counted(&count);
  }
  Counted CountCpuPiece() { return Count(cpu_pieces); }
};

/// All memory that the library has on one device, or has pinned for it. Thread-safe.
class DeviceMemory {
 public:
  DeviceMemory(const Device& device, MemoryAmount limit, SharedHost& host);

  SharedHost& host() const { return host_; }
  Budget& budget() { return budget_; }
  BlockPool& buffers() { return buffers_; }
  BlockPool& staging() { return staging_; }
  Copier& packer() { return packer_; }
  Copier& unpacker() { return unpacker_; }
  /// The most staging memory that one transfer holds at a time.
  uint64_t staging_window() const { return staging_window_; }

  /// Pins host memory for the user; null if the driver will not.
  void* Pin(size_t bytes);
  /// False if `memory` is not from `Pin`.
  bool Unpin(void* memory);
  bool IsPinned(Range addresses) const;

  /// The most device memory that may be held for longer than a piece; the rest is for pieces.
  uint64_t most_held() const { return budget_.limit().device / 4 * 3; }
  /// Notes that an array has just used its copy on this device.
  void Touch(const std::shared_ptr<ResidentArray>& array);
  /// The array of this id has ended.
  void Forget(uint64_t id);
  /// Evicts the copies that have been idle longest until so many more bytes can be held.
  /// False if that was not enough.
  bool MakeRoom(uint64_t bytes, const QueueSet& asker);
  /// Gives the driver back all device memory that is not in use, as far as the device lets it.
  void FreeIdle(const QueueSet& asker) noexcept;

 private:
  SharedHost& host_;
  uint64_t staging_window_;
  Budget budget_;
  BlockPool buffers_;
  BlockPool staging_;
  Copier packer_;
  Copier unpacker_;
  mutable std::mutex mutex_;
  std::map<uint64_t, std::unique_ptr<BlockPool::Block>> pinned_;  // by address
  std::list<std::weak_ptr<ResidentArray>> residents_;             // longest idle first
  std::unordered_map<uint64_t, decltype(residents_)::iterator> resident_by_id_;
};

}  // namespace clutil::detail
