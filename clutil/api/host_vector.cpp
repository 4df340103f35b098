#include "clutil/host_vector.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "api/internals.hpp"
#include "clutil/devices/error.hpp"
#include "devices/process.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::detail {
namespace {

// Integrated GPUs use memory in place only if it begins a page.
constexpr std::align_val_t kPageAligned{4096};

}  // namespace

PinnedMemory::PinnedMemory(const Runtime& runtime, const Device* device)
    : runtime_(Internals::Of(runtime)) {
  const std::vector<Device>& devices = runtime_->devices;
  const auto claim = [](const Device& other) {
    return std::pair(!other.info().shares_host_memory, other.info().compute_units);
  };
  const auto chosen =
      device ? std::ranges::find(devices, *device) : std::ranges::max_element(devices, {}, claim);
  // With no OpenCL device, the first pool is the host's.
  if (device && chosen == devices.end()) {
    throw Error("a HostVector can be pinned only for a device of its own Runtime");
  }
  device_ = static_cast<size_t>(chosen - devices.begin());
}

void* PinnedMemory::Allocate(size_t bytes) const {
  RefuseAfterFork();
  DeviceResources& resources = *runtime_->resources[device_];
  void* const pinned = resources.shares_memory() ? nullptr : resources.memory().Pin(bytes);
  return pinned != nullptr ? pinned : ::operator new(bytes, kPageAligned);
}

void PinnedMemory::Free(void* memory) const noexcept {
  if (Forked()) return;
  if (!runtime_->resources[device_]->memory().Unpin(memory))
    ::operator delete(memory, kPageAligned);
}

}  // namespace clutil::detail
