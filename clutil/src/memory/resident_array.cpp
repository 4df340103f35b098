#include "clutil/src/memory/resident_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/memory/transfer.hpp"
#include "clutil/src/range_list.hpp"
#include "clutil/src/range_set.hpp"
#include "clutil/src/runtime_state.hpp"

namespace clutil::detail {
namespace {

// A download changes nothing on the device, so a passing failure is worth a second try.
constexpr int kDownloadAttempts = 2;
// How long data waits for a device that is still running a chunk which was given up.
constexpr Seconds kLongestSilence{2};

}  // namespace

struct ResidentArray::Copy {
  RangeSet current;
  std::shared_ptr<Window> window;

  RangeSet Lacking(Range bytes) const {
    return boost::icl::contains(current, bytes) ? RangeSet() : RangeSet(bytes) - current;
  }
};

ResidentArray::ResidentArray(std::shared_ptr<RuntimeState> runtime, uint64_t bytes)
    : runtime_(std::move(runtime)),
      bytes_(bytes),
      host_(bytes),
      copies_(std::make_unique<Copy[]>(runtime_->devices.size() + 1)) {
  At(kHost).current.add(Range{0, bytes});
}

ResidentArray::~ResidentArray() = default;

ResidentArray::Copy& ResidentArray::At(size_t place) const {
  return copies_[std::min(place, runtime_->devices.size())];
}

std::shared_ptr<void> ResidentArray::TryUse(Range bytes, bool write, bool by_host) {
  const std::scoped_lock lock(mutex_);
  const auto clashes = [&](const Use& other) {
    return other.by_host != by_host && (write || other.write) &&
           !Overlap(bytes, other.bytes).empty();
  };
  if (std::ranges::any_of(uses_, clashes)) return nullptr;
  const auto use = uses_.insert(uses_.end(), {bytes, write, by_host});
  return {&*use, [self = shared_from_this(), use](void*) {
            const std::scoped_lock ending(self->mutex_);
            self->uses_.erase(use);
          }};
}

std::shared_ptr<const Window> ResidentArray::FindWindow(size_t device, Range bytes) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Window> window = At(device).window;
  lock.unlock();
  if (!window || !window->Covers(bytes)) return nullptr;
  runtime_->pools[device]->memory().Touch(shared_from_this());
  return window;
}

std::shared_ptr<const Window> ResidentArray::OpenWindow(size_t device, Range bytes) {
  DeviceMemory& memory = runtime_->pools[device]->memory();
  const uint64_t size = memory.buffers().Rounded(bytes.size());
  if (size > memory.most_held()) return nullptr;
  EvictIfIdle(device);
  if (!memory.MakeRoom(size, device)) return nullptr;
  {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Window>& window = At(device).window;
    if (!window) {
      window = std::make_shared<Window>(
          Window{bytes, memory.budget().Hold(size), memory.buffers().Take(size)});
    }
  }
  return FindWindow(device, bytes);
}

void ResidentArray::EvictIfIdle(size_t device) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = At(device);
  if (copy.window.use_count() != 1) return;
  Download(device, copy.window->bytes);
  copy = {};
}

uint64_t ResidentArray::BringHome(Range bytes) {
  const std::scoped_lock lock(mutex_);
  if (At(kHost).Lacking(bytes).empty()) return 0;
  uint64_t moved = 0;
  std::string trouble;
  for (size_t device = 0; device < runtime_->devices.size(); ++device) {
    try {
      moved += Download(device, bytes);
    } catch (const DriverError& error) {
      trouble = fmt::format("are only on {}, which fails ({})",
                            runtime_->devices[device].info().name, error.what());
    }
  }
  const RangeSet lacking = At(kHost).Lacking(bytes);
  if (lacking.empty()) return moved;
  throw Error(fmt::format("bytes {} of an Array {}; write them again through Out",
                          ListRanges(std::vector<Range>(lacking.begin(), lacking.end())),
                          trouble.empty() ? "were lost when a device failed" : trouble));
}

// Through a worker of its own, as the downloads of a running loop are queued behind its kernels.
uint64_t ResidentArray::Download(size_t device, Range bytes) {
  const Copy& copy = At(device);
  const RangeSet wanted = At(kHost).Lacking(bytes) & copy.current;
  if (wanted.empty()) return 0;
  WorkerPool& pool = *runtime_->pools[device];
  if (!pool.health().AwaitAnswer(kLongestSilence)) {
    throw DriverError("it does not answer", CL_DEVICE_NOT_AVAILABLE);
  }
  for (int attempt = 1;; ++attempt) {
    try {
      const WorkerPool::Lease worker = pool.Borrow();
      const Stopwatch stopwatch;
      Transfer download(*worker, Transfer::Direction::kDown, stopwatch);
      for (const Range part : wanted) {
        download.Copy({host(), part}, copy.window->block->buffer.get(),
                      part.begin - copy.window->bytes.begin);
      }
      download.Complete();
      At(kHost).current += wanted;
      return download.bytes();
    } catch (const DriverError&) {
      if (attempt == kDownloadAttempts) throw;
    }
  }
}

std::vector<Range> ResidentArray::Missing(size_t place, Range bytes) const {
  const std::scoped_lock lock(mutex_);
  const RangeSet lacking = At(place).Lacking(bytes);
  return {lacking.begin(), lacking.end()};
}

void ResidentArray::Copied(size_t device, Range bytes) {
  const std::scoped_lock lock(mutex_);
  At(device).current.add(bytes);
}

void ResidentArray::Written(size_t place, Range bytes) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i <= runtime_->devices.size(); ++i) {
    if (&copies_[i] != &At(place)) copies_[i].current.subtract(bytes);
  }
  At(place).current.add(bytes);
}

void ResidentArray::Spoiled(size_t place, Range bytes) {
  const std::scoped_lock lock(mutex_);
  At(place).current.subtract(bytes);
}

Homes ResidentArray::homes() const {
  const std::scoped_lock lock(mutex_);
  return homes_;
}

void ResidentArray::SetHomes(Homes homes) {
  const std::scoped_lock lock(mutex_);
  homes_ = std::move(homes);
}

}  // namespace clutil::detail
