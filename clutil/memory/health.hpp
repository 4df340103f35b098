#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

/// One failure may be a passing one, and a retry costs little. A third is a habit.
inline constexpr int kMostFailuresInARow = 3;

/// Whether a smaller request might succeed where one failed with this status.
bool IsOutOfMemory(cl_int status);

/// How a device has fared in all loops of a runtime. Thread-safe.
class Health {
 public:
  /// Counts a failure. Returns whether the device has now failed too often in a row to go on with
  /// the loop. It is then also quarantined.
  bool CountFailure(const Error& cause);
  /// Keeps it out of later loops, unless the fault may lie with one loop alone.
  void Quarantine(const Error& cause);
  void Succeeded();
  /// Keeps what queues that were given up still use, until they have `drained`. If they have not by
  /// `hung_at`, the device counts as hung.
  void KeepUntilDrained(std::shared_ptr<void> remains, std::shared_future<void> drained,
                        Deadline hung_at);

  /// Why it is quarantined; empty if it is not.
  std::string WhyQuarantined() const;
  /// Whether it is still running work that was given up. Frees what has drained.
  bool Stuck();
  /// For how long it has been, as of the last `Stuck`.
  Seconds StuckFor() const;
  /// Whether it has been stuck for so long that asking it for data is of no use.
  bool Hung();

 private:
  struct Abandoned {
    std::shared_ptr<void> remains;
    std::shared_future<void> drained;
    Deadline hung_at;
    Stopwatch since{};
  };

  std::atomic<int> failures_ = 0;
  mutable std::mutex mutex_;
  std::string quarantined_;
  std::vector<Abandoned> abandoned_;
};

}  // namespace clutil::detail
