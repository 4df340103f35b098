#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "clutil/src/executor/crew.hpp"
#include "clutil/src/memory/copy_threads.hpp"

namespace clutil::detail {

/// Fills or empties the staging blocks of one direction of one link, on several threads.
/// Thread-safe.
class Copier {
 public:
  /// `cpu_pieces` counts the work in flight on CPU devices, which need the same cores.
  explicit Copier(const std::atomic<int>& cpu_pieces,
                  size_t cores = std::thread::hardware_concurrency());

  /// Calls `copy(offset, count)` for parts that cover `bytes`, and returns when all are done.
  void Run(uint64_t bytes, const std::function<void(uint64_t, uint64_t)>& copy);
  /// See `CopyThreads::Observe`.
  void Observe(uint64_t bytes, Seconds copying, Seconds on_link);

 private:
  size_t Allowed() const;

  const std::atomic<int>& cpu_pieces_;
  size_t cores_;
  std::mutex mutex_;
  CopyThreads threads_;
  Crew crew_;
};

}  // namespace clutil::detail
