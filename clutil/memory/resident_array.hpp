#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"
#include "memory/block_pool.hpp"
#include "memory/budget.hpp"
#include "memory/pages.hpp"
#include "memory/tail.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/step.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

class QueueSet;
class ResidentArray;
struct DeviceSet;

/// No device that works has these bytes of an `Array`.
class DataLost : public Error {
 public:
  DataLost(const std::string& what, ResidentArray& array, RangeSet bytes)
      : Error(what), array_(&array), bytes_(std::make_shared<RangeSet>(std::move(bytes))) {}

  ResidentArray& array() const { return *array_; }
  const RangeSet& bytes() const { return *bytes_; }

 private:
  ResidentArray* array_;
  std::shared_ptr<const RangeSet> bytes_;  // copying an exception must not throw
};

/// A device's buffer for some or all of an array, which many chunks use. That of an `Array`
/// outlives the loop, and is not evicted while anyone else holds it.
struct Window {
  Range bytes;
  Budget::Grant grant;
  BlockPool::Lease block;

  bool Covers(Range part) const {
    return part.empty() || (bytes.begin <= part.begin && part.end <= bytes.end);
  }
};

/// What a `Tail` does with an array's window.
struct TailUse {
  std::shared_ptr<const Tail> tail;
  RangeSet touched;
  RangeSet writes;  ///< They count as current there, unless it turns out to have failed.
};

/// Which device ran which indices of the last loop that sliced an array.
struct Ownership {
  Range loop;
  std::vector<RangeSet> by_device;  ///< Empty if the next loop is to start afresh.
  Step step;                        ///< That loop, and those before it.
  std::chrono::steady_clock::time_point since;
};

/// The state of an `Array`: its host memory, its windows, and which bytes are current in which.
/// Devices that share host memory have no window, and work on the host's copy. Thread-safe.
class ResidentArray : public std::enable_shared_from_this<ResidentArray> {
 public:
  /// Stands for the host where a device's position is asked for.
  static constexpr size_t kHost = SIZE_MAX;

  ResidentArray(std::shared_ptr<DeviceSet> runtime, uint64_t bytes);
  ~ResidentArray();

  const DeviceSet& runtime() const { return *runtime_; }
  /// No other array of the process has had it.
  uint64_t id() const { return id_; }
  std::byte* host() const { return host_.data(); }
  uint64_t bytes() const { return bytes_; }

  /// Registers a use until the result is dropped. Null if it would clash with one by the other
  /// side: the host and loops may share bytes only to read them.
  std::shared_ptr<void> TryUse(Range bytes, bool write, bool by_host);

  /// The device's window if it has one that covers `bytes`.
  std::shared_ptr<const Window> FindWindow(size_t device, Range bytes);
  /// Gives the asker's device a window of exactly `bytes`, evicting what is idle. Null if there is
  /// no room.
  std::shared_ptr<const Window> OpenWindow(QueueSet& asker, Range bytes);
  void EvictIfIdle(const QueueSet& asker);

  /// Makes `bytes` current on the host. Returns how many had to be downloaded. Throws `DataLost`
  /// once it has brought all that it can.
  uint64_t BringHome(const RangeSet& bytes, Deadline deadline = kNoDeadline);
  /// Makes those of `bytes` that the host lacks current there, from a copy of the whole array.
  void Restore(const RangeSet& bytes, const std::byte* copy);
  /// The parts of `bytes` that are current on the host.
  RangeSet AtHome(const RangeSet& bytes) const;
  /// The parts of `bytes` that are not current at a place.
  RangeSet Missing(size_t place, const RangeSet& bytes) const;
  bool IsAtHome(const RangeSet& bytes) const { return Missing(kHost, bytes).empty(); }
  /// The same for a device that is about to copy them.
  RangeSet Request(size_t device, const RangeSet& bytes);
  /// What it requested of these bytes has arrived, and is current unless it was written meanwhile.
  void Copied(size_t device, const RangeSet& bytes);
  /// A loop needs these bytes elsewhere than on the devices that have them. If one of those writes
  /// them next, as it does a halo, they will probably be needed again.
  void Want(const RangeSet& bytes);
  /// Those of the bytes that a device is about to write, and had better send home with its chunk.
  RangeSet Wanted(size_t device, const RangeSet& bytes) const;
  /// Gives the host a copy of what the device has `Written`, from byte `first` on.
  void Deliver(size_t device, uint64_t first, std::span<const std::byte> copy);
  /// A chunk that does not read these bytes is about to write them on the host. No older copy is
  /// downloaded over them until they are `Written`, or the loop has ended.
  void Overwriting(const RangeSet& bytes);
  /// These bytes are now current at this place alone, if need be once a tail has succeeded.
  void Written(size_t place, const RangeSet& bytes, std::optional<TailUse> pending = {});
  /// Those that are not known to have ended. What the others failed to write is not current.
  std::vector<TailUse> Tails(size_t device) const;
  /// A command that was writing these bytes failed.
  void Spoiled(size_t place, const RangeSet& bytes);
  /// The same, where others may have copied them half written.
  void Lost(const RangeSet& bytes);
  /// The user is told that these bytes are lost. Returns whether that is news of any.
  bool NoteReported(const RangeSet& bytes);

  /// Null if no loop has sliced it.
  std::shared_ptr<const Ownership> ownership() const;
  void SetOwnership(std::shared_ptr<const Ownership> ownership);

 private:
  struct Copy;
  struct Use {
    Range bytes;
    bool write;
    bool by_host;
  };

  Copy& At(size_t place) const;
  std::vector<std::shared_ptr<const Tail>> Writers(size_t device, const RangeSet& bytes) const;
  uint64_t Download(size_t device, const RangeSet& bytes, Deadline deadline);

  std::shared_ptr<DeviceSet> runtime_;
  uint64_t id_;
  uint64_t bytes_;
  Pages host_;
  mutable std::mutex mutex_;
  std::unique_ptr<Copy[]> copies_;  // one per device, then the host's
  std::list<Use> uses_;
  RangeSet reported_;  // and not written since
  std::shared_ptr<const Ownership> ownership_;
};

}  // namespace clutil::detail
