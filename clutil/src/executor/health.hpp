#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"
#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// Whether a smaller request might succeed where one failed with this status.
bool IsOutOfMemory(cl_int status);

/// How a device has fared in all loops of a runtime. Thread-safe.
class Health {
 public:
  /// Counts a failure. Returns whether the device has now failed too often in a row to go on with
  /// the loop. It is then also quarantined, unless the fault may lie with that loop alone.
  bool Strike(const Error& cause);
  void Succeeded();
  /// Keeps what a given-up worker still uses, until it has `drained`.
  void Shelter(std::shared_ptr<void> remains, std::shared_future<void> drained);

  /// Why it is quarantined; empty if it is not.
  std::string WhyQuarantined() const;
  /// Whether it is still running work that was given up. Frees what has drained.
  bool Stuck();
  /// Waits for that work to end. False if it has not in time.
  bool AwaitAnswer(Seconds limit);

 private:
  struct Sheltered {
    std::shared_ptr<void> remains;
    std::shared_future<void> drained;
  };

  std::atomic<int> strikes_ = 0;
  mutable std::mutex mutex_;
  std::string quarantined_;
  std::vector<Sheltered> sheltered_;
};

}  // namespace clutil::detail
