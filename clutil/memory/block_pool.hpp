#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/devices/queue.hpp"

namespace clutil::detail {

/// Buffers on one device, made on demand and reused, so that a chunk allocates nothing.
/// Thread-safe.
class BlockPool {
 public:
  enum class Memory : uint8_t {
    kDevice,
    kPinned,  ///< Host memory that the device's link can reach at full speed.
  };

  struct Block {
    Block() = default;
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    Handle<cl_mem> buffer;
    cl_command_queue mapped_by = nullptr;
    uint64_t bytes = 0;
    std::byte* host = nullptr;  ///< Where a pinned block is mapped.
  };

  struct GiveBack {
    BlockPool* pool;
    void operator()(Block* block) const { pool->Keep(std::unique_ptr<Block>(block)); }
  };
  /// Returns the block to its pool, so no command may still use it by then.
  using Lease = std::unique_ptr<Block, GiveBack>;

  /// Idle blocks are freed to keep all blocks within `capacity` bytes.
  BlockPool(Device device, Memory memory, uint64_t capacity);

  /// A block of `Rounded(bytes)`, with any contents.
  Lease Take(uint64_t bytes);
  /// Sizes come in a few classes, so that chunks of similar length share blocks.
  uint64_t Rounded(uint64_t bytes) const;
  /// A block of exactly `bytes` that the pool neither counts nor keeps. It must not outlive the
  /// pool.
  std::unique_ptr<Block> Allocate(uint64_t bytes);
  void FreeIdle();

 private:
  void Keep(std::unique_ptr<Block> block);
  void FreeOldest(std::unique_lock<std::mutex>& lock);

  Device device_;
  Memory memory_;
  uint64_t capacity_;
  std::mutex mutex_;
  std::mutex making_queue_;  // `call_once` hangs after an exception under the thread sanitizer
  std::optional<Queue> mapping_queue_;        // of its own, so that mapping waits for no kernel
  std::vector<std::unique_ptr<Block>> idle_;  // oldest first
  uint64_t idle_bytes_ = 0;
  uint64_t total_bytes_ = 0;
};

}  // namespace clutil::detail
