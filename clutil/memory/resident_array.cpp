#include "memory/resident_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "memory/device_set.hpp"
#include "memory/transfer.hpp"
#include "report/readable.hpp"
#include "scheduler/loop_controller.hpp"
#include "scheduler/range_set.hpp"

namespace clutil::detail {
namespace {

uint64_t NewId() {
  static std::atomic<uint64_t> next = 0;
  return next++;
}

}  // namespace

struct ResidentArray::Copy {
  RangeSet current;
  RangeSet arriving;   // on the host; see `Overwriting`
  RangeSet requested;  // on a device
  RangeSet wanted;     // on a device; see `Want`
  std::shared_ptr<Window> window;
  std::vector<TailUse> tails;

  void SettleTails() {
    std::erase_if(tails, [&](const TailUse& use) {
      if (!use.tail->ended()) return false;
      if (use.tail->fault()) current = Difference(current, use.writes);
      return true;
    });
  }

  RangeSet Lacking(const RangeSet& bytes) const {
    return Difference(Difference(bytes, current), arriving);
  }
};

ResidentArray::ResidentArray(std::shared_ptr<DeviceSet> runtime, uint64_t bytes)
    : runtime_(std::move(runtime)),
      id_(NewId()),
      bytes_(bytes),
      host_(bytes),
      copies_(std::make_unique<Copy[]>(runtime_->devices.size() + 1)) {
  Insert(At(kHost).current, Range{0, bytes});
}

ResidentArray::~ResidentArray() {
  for (const auto& device : runtime_->resources) device->memory().Forget(id_);
}

ResidentArray::Copy& ResidentArray::At(size_t place) const {
  Copy& copy = copies_[std::min(place, runtime_->devices.size())];
  copy.SettleTails();
  return copy;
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
            if (use->write) Remove(self->At(kHost).arriving, use->bytes);
            self->uses_.erase(use);
          }};
}

std::shared_ptr<const Window> ResidentArray::FindWindow(size_t device, Range bytes) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Window> window = At(device).window;
  lock.unlock();
  if (!window || !window->Covers(bytes)) return nullptr;
  runtime_->resources[device]->memory().Touch(shared_from_this());
  return window;
}

std::shared_ptr<const Window> ResidentArray::OpenWindow(QueueSet& asker, Range bytes) {
  DeviceMemory& memory = asker.resources().memory();
  const size_t device = asker.resources().position();
  const uint64_t size = memory.buffers().Rounded(bytes.size());
  if (size > memory.most_held()) return nullptr;
  EvictIfIdle(asker);
  if (!memory.MakeRoom(size, asker)) return nullptr;
  std::unique_lock lock(mutex_);
  if (!At(device).window) {
    lock.unlock();
    auto window =
        std::make_shared<Window>(Window{bytes, memory.budget().Hold(size), asker.TakeBuffer(size)});
    lock.lock();
    if (!At(device).window) At(device).window = std::move(window);
  }
  lock.unlock();
  return FindWindow(device, bytes);
}

void ResidentArray::EvictIfIdle(const QueueSet& asker) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = At(asker.resources().position());
  if (copy.window.use_count() != 1) return;
  Download(asker.resources().position(), RangeSet(copy.current), asker.deadline());
  copy = {};
}

uint64_t ResidentArray::BringHome(const RangeSet& bytes, Deadline deadline) {
  const std::scoped_lock lock(mutex_);
  if (At(kHost).Lacking(bytes).empty()) return 0;
  uint64_t moved = 0;
  std::string trouble = "were lost when a device failed";
  for (size_t device = 0; device < runtime_->devices.size(); ++device) {
    try {
      moved += Download(device, bytes, deadline);
    } catch (const DriverError& error) {
      trouble = fmt::format("are only on {}, which fails ({})",
                            runtime_->devices[device].info().name, error.what());
    }
  }
  const RangeSet lacking = At(kHost).Lacking(bytes);
  if (lacking.empty()) return moved;
  throw DataLost(fmt::format("bytes {} of an Array {}", ListRanges(lacking), trouble), *this,
                 lacking);
}

std::vector<std::shared_ptr<const Tail>> ResidentArray::Writers(size_t device,
                                                                const RangeSet& bytes) const {
  std::vector<std::shared_ptr<const Tail>> writers;
  for (const TailUse& use : At(device).tails) {
    if (!Intersection(use.writes, bytes).empty()) writers.push_back(use.tail);
  }
  return writers;
}

// Through queues of its own, as the downloads of a running loop are queued behind its kernels. It
// changes nothing on the device, so a passing failure is worth another try.
uint64_t ResidentArray::Download(size_t device, const RangeSet& bytes, Deadline deadline) {
  const std::shared_ptr<Window>& window = At(device).window;
  DeviceResources& resources = *runtime_->resources[device];
  for (int attempt = 1;; ++attempt) {
    const RangeSet lacking = At(kHost).Lacking(bytes);
    const auto writers = Writers(device, lacking);  // first, so that none fails unseen
    const RangeSet wanted = Intersection(lacking, At(device).current);
    if (wanted.empty()) return 0;
    if (resources.health().Hung()) throw DriverError("it does not answer", CL_DEVICE_NOT_AVAILABLE);
    const DeviceResources::Lease queues = resources.Borrow(/*isolated=*/true, deadline);
    const Stopwatch stopwatch;
    const auto download =
        std::make_shared<Transfer>(*queues, Transfer::Direction::kDown, stopwatch);
    try {
      Transfer::Watched(download, [&, writers](Transfer& transfer) {
        for (const std::shared_ptr<const Tail>& writer : writers) queues->Verify(*writer);
        transfer.Copy({host()}, wanted, window->block->buffer.get(), window->bytes.begin);
        transfer.Complete();
      });
      At(kHost).current = Union(At(kHost).current, wanted);
      return download->bytes();
    } catch (const DriverError& fault) {
      if (queues->watch().given_up()) {
        resources.KeepUntilDrained(queues, window,
                                   stopwatch.Moment(LongestSilence(resources.patience())));
        throw;
      }
      if (attempt < kMostFailuresInARow) continue;
      resources.health().Quarantine(fault);
      throw;
    }
  }
}

void ResidentArray::Restore(const RangeSet& bytes, const std::byte* copy) {
  const std::scoped_lock lock(mutex_);
  const RangeSet lacking = At(kHost).Lacking(bytes);
  for (const Range part : lacking) std::memcpy(host() + part.begin, copy + part.begin, part.size());
  for (size_t i = 0; i < runtime_->devices.size(); ++i)
    At(i).current = Difference(At(i).current, lacking);
  At(kHost).current = Union(At(kHost).current, lacking);
}

RangeSet ResidentArray::AtHome(const RangeSet& bytes) const {
  const std::scoped_lock lock(mutex_);
  return Intersection(At(kHost).current, bytes);
}

RangeSet ResidentArray::Missing(size_t place, const RangeSet& bytes) const {
  const std::scoped_lock lock(mutex_);
  return At(place).Lacking(bytes);
}

RangeSet ResidentArray::Request(size_t device, const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  RangeSet lacking = At(device).Lacking(bytes);
  At(device).requested = Union(At(device).requested, lacking);
  return lacking;
}

void ResidentArray::Copied(size_t device, const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = At(device);
  if (copy.requested.empty()) return;
  copy.current = Union(copy.current, Intersection(copy.requested, bytes));
  copy.requested = Difference(copy.requested, bytes);
}

void ResidentArray::Want(const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < runtime_->devices.size(); ++i) {
    if (At(i).window) At(i).wanted = Union(At(i).wanted, Intersection(bytes, At(i).current));
  }
}

RangeSet ResidentArray::Wanted(size_t device, const RangeSet& bytes) const {
  const std::scoped_lock lock(mutex_);
  return Intersection(At(device).wanted, bytes);
}

void ResidentArray::Deliver(size_t device, uint64_t first, std::span<const std::byte> copy) {
  const std::scoped_lock lock(mutex_);
  const RangeSet lacking = At(kHost).Lacking({{first, first + copy.size()}});
  for (const Range part : Intersection(lacking, At(device).current)) {
    std::memcpy(host() + part.begin, &copy[part.begin - first], part.size());
    Insert(At(kHost).current, part);
  }
}

void ResidentArray::Overwriting(const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  At(kHost).arriving = Union(At(kHost).arriving, bytes);
}

void ResidentArray::Written(size_t place, const RangeSet& bytes, std::optional<TailUse> pending) {
  const std::scoped_lock lock(mutex_);
  At(kHost).arriving = Difference(At(kHost).arriving, bytes);
  if (!reported_.empty()) reported_ = Difference(reported_, bytes);
  for (size_t i = 0; i <= runtime_->devices.size(); ++i) {
    copies_[i].requested = Difference(copies_[i].requested, bytes);
    copies_[i].wanted = Difference(copies_[i].wanted, bytes);
    if (&copies_[i] != &At(place)) copies_[i].current = Difference(copies_[i].current, bytes);
  }
  Copy& own = At(place);
  own.current = Union(own.current, bytes);
  if (pending) own.tails.push_back(std::move(*pending));
}

std::vector<TailUse> ResidentArray::Tails(size_t device) const {
  const std::scoped_lock lock(mutex_);
  return At(device).tails;
}

void ResidentArray::Spoiled(size_t place, const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  At(place).current = Difference(At(place).current, bytes);
}

void ResidentArray::Lost(const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i <= runtime_->devices.size(); ++i)
    copies_[i].current = Difference(copies_[i].current, bytes);
}

bool ResidentArray::NoteReported(const RangeSet& bytes) {
  const std::scoped_lock lock(mutex_);
  const bool news = !Difference(bytes, reported_).empty();
  reported_ = Union(reported_, bytes);
  return news;
}

std::shared_ptr<const Ownership> ResidentArray::ownership() const {
  const std::scoped_lock lock(mutex_);
  return ownership_;
}

void ResidentArray::SetOwnership(std::shared_ptr<const Ownership> ownership) {
  const std::scoped_lock lock(mutex_);
  ownership_ = std::move(ownership);
}

}  // namespace clutil::detail
