#include "memory/block_pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "devices/calls.hpp"
#include "devices/quirks.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// The least `constant` buffer that OpenCL guarantees, so the smallest class suits any parameter.
constexpr uint64_t kSmallestBlock = 64 << 10;
// Sizes are powers of two up to a step, and multiples of it beyond. The step is small beside the
// capacity, so that little of that is lost to rounding.
constexpr uint64_t kLargestStep = 32 << 20;
constexpr uint64_t kStepsInCapacity = 32;
constexpr uint64_t kPage = 4096;
// Holds a full pipeline of the largest pieces twice over, and leaves the rest to the program.
constexpr uint64_t kMostIdleBytes = uint64_t{512} << 20;

}  // namespace

BlockPool::BlockPool(Device device, Memory memory, uint64_t capacity)
    : device_(std::move(device)), memory_(memory), capacity_(capacity) {}

BlockPool::Block::~Block() {
  if (host == nullptr) return;
  clEnqueueUnmapMemObject(mapped_by, buffer.get(), host, 0, nullptr, nullptr);
  clFinish(mapped_by);
}

uint64_t BlockPool::Rounded(uint64_t bytes) const {
  const uint64_t step =
      std::clamp(std::bit_floor(capacity_ / kStepsInCapacity), kPage, kLargestStep);
  const uint64_t size = bytes <= step
                            ? std::bit_ceil(std::max(bytes, std::min(step, kSmallestBlock)))
                            : RoundUp(bytes, step);
  return std::max(bytes, std::min(size, device_.info().max_buffer_bytes));
}

BlockPool::Lease BlockPool::Take(uint64_t bytes) {
  bytes = Rounded(bytes);
  std::unique_lock lock(mutex_);
  const auto newest = std::find_if(idle_.rbegin(), idle_.rend(),
                                   [&](const auto& block) { return block->bytes == bytes; });
  if (newest != idle_.rend()) {
    Lease lease(newest->release(), {this});
    idle_.erase(std::next(newest).base());
    idle_bytes_ -= bytes;
    return lease;
  }
  while (!idle_.empty() && total_bytes_ + bytes > capacity_) FreeOldest(lock);
  lock.unlock();
  Lease lease(Allocate(bytes).release(), {this});
  lock.lock();
  total_bytes_ += bytes;
  return lease;
}

std::unique_ptr<BlockPool::Block> BlockPool::Allocate(uint64_t bytes) {
  const bool pinned = memory_ == Memory::kPinned;
  const cl_mem_flags flags =
      CL_MEM_READ_WRITE |
      (pinned ? CL_MEM_ALLOC_HOST_PTR | QuirksOf(device_.info()).pinning_flags : 0);
  auto block = std::make_unique<Block>();
  block->bytes = bytes;
  block->buffer = Create(pinned ? "allocate pinned memory" : "allocate device memory",
                         clCreateBuffer, device_.context(), flags, bytes, nullptr);
  if (pinned) {
    if (const std::scoped_lock lock(making_queue_); !mapping_queue_)
      mapping_queue_.emplace(device_);
    block->mapped_by = mapping_queue_->get();
    cl_int status = CL_SUCCESS;
    block->host = static_cast<std::byte*>(
        clEnqueueMapBuffer(mapping_queue_->get(), block->buffer.get(), CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, &status));
    Check(status, "map pinned memory");
  }
  return block;
}

void BlockPool::Keep(std::unique_ptr<Block> block) {
  std::unique_lock lock(mutex_);
  idle_bytes_ += block->bytes;
  idle_.push_back(std::move(block));
  while (idle_bytes_ > kMostIdleBytes) FreeOldest(lock);
}

void BlockPool::FreeIdle() {
  std::unique_lock lock(mutex_);
  while (!idle_.empty()) FreeOldest(lock);
}

// The driver is never called under the lock, so that a call which hangs holds up no other thread.
void BlockPool::FreeOldest(std::unique_lock<std::mutex>& lock) {
  std::unique_ptr<Block> block = std::move(idle_.front());
  idle_.erase(idle_.begin());
  idle_bytes_ -= block->bytes;
  total_bytes_ -= block->bytes;
  lock.unlock();
  block.reset();
  lock.lock();
}

}  // namespace clutil::detail
