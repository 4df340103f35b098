#include "clutil/src/executor/block_pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "clutil/src/launch/geometry.hpp"
#include "devices/src/calls.hpp"

namespace clutil::detail {
namespace {

// The least `constant` buffer that OpenCL guarantees, so the smallest class suits any parameter.
constexpr uint64_t kSmallestBlock = 64 << 10;
// Up to here sizes are powers of two. Beyond it they are multiples, which waste less.
constexpr uint64_t kLargestPowerOfTwo = 32 << 20;
// Holds a full pipeline of the largest pieces twice over, and leaves the rest to the program.
constexpr uint64_t kMostIdleBytes = uint64_t{512} << 20;

}  // namespace

BlockPool::BlockPool(Device device, Memory memory, uint64_t capacity)
    : device_(std::move(device)), memory_(memory), capacity_(capacity) {}

BlockPool::~BlockPool() {
  while (!idle_.empty()) FreeOldest();
}

uint64_t BlockPool::Rounded(uint64_t bytes) const {
  const uint64_t size = bytes <= kLargestPowerOfTwo ? std::bit_ceil(std::max(bytes, kSmallestBlock))
                                                    : RoundUp(bytes, kLargestPowerOfTwo);
  return std::max(bytes, std::min(size, device_.info().max_buffer_bytes));
}

BlockPool::Lease BlockPool::Take(uint64_t bytes) {
  bytes = Rounded(bytes);
  const std::scoped_lock lock(mutex_);
  const auto newest = std::find_if(idle_.rbegin(), idle_.rend(),
                                   [&](const auto& block) { return block->bytes == bytes; });
  if (newest != idle_.rend()) {
    Lease lease(newest->release(), {this});
    idle_.erase(std::next(newest).base());
    idle_bytes_ -= bytes;
    return lease;
  }
  while (!idle_.empty() && total_bytes_ + bytes > capacity_) FreeOldest();
  Lease lease(Allocate(bytes).release(), {this});
  total_bytes_ += bytes;
  return lease;
}

std::unique_ptr<BlockPool::Block> BlockPool::Allocate(uint64_t bytes) {
  const bool pinned = memory_ == Memory::kPinned;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
  auto block = std::make_unique<Block>();
  block->bytes = bytes;
  block->buffer = Create(pinned ? "allocate pinned memory" : "allocate device memory",
                         clCreateBuffer, device_.context(), flags, bytes, nullptr);
  if (pinned) {
    if (!mapping_queue_) mapping_queue_.emplace(device_);
    cl_int status = CL_SUCCESS;
    block->host = static_cast<std::byte*>(
        clEnqueueMapBuffer(mapping_queue_->get(), block->buffer.get(), CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, &status));
    Check(status, "map pinned memory");
  }
  return block;
}

void BlockPool::Keep(std::unique_ptr<Block> block) {
  const std::scoped_lock lock(mutex_);
  idle_bytes_ += block->bytes;
  idle_.push_back(std::move(block));
  while (idle_bytes_ > kMostIdleBytes) FreeOldest();
}

void BlockPool::FreeOldest() {
  const Block& block = *idle_.front();
  if (block.host != nullptr) {  // nothing more can be done if these fail
    clEnqueueUnmapMemObject(mapping_queue_->get(), block.buffer.get(), block.host, 0, nullptr,
                            nullptr);
    clFinish(mapping_queue_->get());
  }
  idle_bytes_ -= block.bytes;
  total_bytes_ -= block.bytes;
  idle_.erase(idle_.begin());
}

}  // namespace clutil::detail
