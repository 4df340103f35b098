#include "memory/device_memory.hpp"

#include <bit>
#include <vector>

#include "clutil/devices/error.hpp"
#include "memory/resident_array.hpp"

namespace clutil::detail {
namespace {

// Of the pinned memory, half is for pieces. The rest is for the few transfers outside any piece:
// whole arrays, and data that another device or the host asks for.
constexpr uint64_t kWindowsInLimit = 8;

}  // namespace

DeviceMemory::DeviceMemory(const Device& device, MemoryAmount limit, SharedHost& host)
    : host_(host),
      staging_window_(std::bit_floor(limit.pinned / kWindowsInLimit)),
      budget_({limit.device, limit.pinned / 2}),
      buffers_(device, BlockPool::Memory::kDevice, limit.device),
      staging_(device, BlockPool::Memory::kPinned, limit.pinned),
      packer_(host.cpu_pieces),
      unpacker_(host.cpu_pieces) {}

void* DeviceMemory::Pin(size_t bytes) {
  std::unique_ptr<BlockPool::Block> block;
  try {
    block = staging_.Allocate(bytes);
  } catch (const Error&) {
    return nullptr;
  }
  std::byte* const memory = block->host;
  const std::scoped_lock lock(mutex_);
  pinned_[reinterpret_cast<uintptr_t>(memory)] = std::move(block);
  return memory;
}

bool DeviceMemory::Unpin(void* memory) {
  const std::scoped_lock lock(mutex_);
  return pinned_.erase(reinterpret_cast<uintptr_t>(memory)) > 0;
}

bool DeviceMemory::IsPinned(Range addresses) const {
  const std::scoped_lock lock(mutex_);
  const auto after = pinned_.upper_bound(addresses.begin);
  if (after == pinned_.begin()) return false;
  const auto& [start, block] = *std::prev(after);
  return addresses.end <= start + block->bytes;
}

void DeviceMemory::Touch(const std::shared_ptr<ResidentArray>& array) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = resident_by_id_.find(array->id()); known != resident_by_id_.end())
    return residents_.splice(residents_.end(), residents_, known->second);
  resident_by_id_.emplace(array->id(), residents_.insert(residents_.end(), array));
}

void DeviceMemory::Forget(uint64_t id) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = resident_by_id_.extract(id)) residents_.erase(known.mapped());
}

bool DeviceMemory::MakeRoom(uint64_t bytes, const QueueSet& asker) {
  const auto fits = [&] { return budget_.held() + bytes <= most_held(); };
  if (fits()) return true;
  std::unique_lock lock(mutex_);
  const std::vector candidates(residents_.begin(), residents_.end());
  lock.unlock();
  for (const std::weak_ptr<ResidentArray>& candidate : candidates) {
    if (const std::shared_ptr<ResidentArray> array = candidate.lock()) array->EvictIfIdle(asker);
    if (fits()) return true;
  }
  return false;
}

void DeviceMemory::FreeIdle(const QueueSet& asker) noexcept {
  try {
    MakeRoom(most_held(), asker);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what cannot be fetched stays
  }
  buffers_.FreeIdle();
}

}  // namespace clutil::detail
