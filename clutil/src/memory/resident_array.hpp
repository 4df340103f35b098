#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "clutil/scheduler/range.hpp"
#include "clutil/src/memory/block_pool.hpp"
#include "clutil/src/memory/budget.hpp"
#include "clutil/src/memory/pages.hpp"

namespace clutil::detail {

struct RuntimeState;

/// A device's buffer for some or all of an `Array`. It is not evicted while anyone else holds it.
struct Window {
  Range bytes;
  Budget::Grant grant;
  BlockPool::Lease block;

  bool Covers(Range part) const {
    return part.empty() || (bytes.begin <= part.begin && part.end <= bytes.end);
  }
};

/// Which device ran which indices of the last loop that sliced an array.
struct Homes {
  Range loop;
  std::vector<std::vector<Range>> by_device;  ///< Empty if no loop has.
  std::chrono::steady_clock::time_point since;
};

/// The state of an `Array`: its host memory, its windows, and which bytes are current in which.
/// Devices that share host memory have no window, and work on the host's copy. Thread-safe.
class ResidentArray : public std::enable_shared_from_this<ResidentArray> {
 public:
  /// Stands for the host where a device's position is asked for.
  static constexpr size_t kHost = SIZE_MAX;

  ResidentArray(std::shared_ptr<RuntimeState> runtime, uint64_t bytes);
  ~ResidentArray();

  const RuntimeState& runtime() const { return *runtime_; }
  std::byte* host() const { return host_.data(); }
  uint64_t bytes() const { return bytes_; }

  /// Registers a use until the result is dropped. Null if it would clash with one by the other
  /// side: the host and loops may share bytes only to read them.
  std::shared_ptr<void> TryUse(Range bytes, bool write, bool by_host);

  /// The device's window if it has one that covers `bytes`.
  std::shared_ptr<const Window> FindWindow(size_t device, Range bytes);
  /// Gives the device a window of exactly `bytes`, evicting what is idle. Null if there is no room.
  std::shared_ptr<const Window> OpenWindow(size_t device, Range bytes);
  void EvictIfIdle(size_t device);

  /// Makes `bytes` current on the host. Returns how many had to be downloaded.
  uint64_t BringHome(Range bytes);
  /// The parts of `bytes` that are not current at a place.
  std::vector<Range> Missing(size_t place, Range bytes) const;
  /// A copy of current bytes has arrived at a device.
  void Copied(size_t device, Range bytes);
  /// These bytes are now current at this place alone.
  void Written(size_t place, Range bytes);
  /// A command that was writing these bytes failed.
  void Spoiled(size_t place, Range bytes);

  Homes homes() const;
  void SetHomes(Homes homes);

 private:
  struct Copy;
  struct Use {
    Range bytes;
    bool write;
    bool by_host;
  };

  Copy& At(size_t place) const;
  uint64_t Download(size_t device, Range bytes);

  std::shared_ptr<RuntimeState> runtime_;
  uint64_t bytes_;
  Pages host_;
  mutable std::mutex mutex_;
  std::unique_ptr<Copy[]> copies_;  // one per device, then the host's
  std::list<Use> uses_;
  Homes homes_;
};

}  // namespace clutil::detail
