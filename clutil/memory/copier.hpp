#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "devices/host_device.hpp"
#include "memory/copy_threads.hpp"
#include "threads/thread_pool.hpp"

namespace clutil::detail {

/// Fills or empties the staging blocks of one direction of one link, on several threads.
/// Thread-safe.
class Copier {
 public:
  /// `cpu_pieces` counts the work in flight on CPU devices, which need the same cores.
  explicit Copier(const std::atomic<int>& cpu_pieces, size_t cores = UsableCores());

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
  const std::shared_ptr<ThreadPool> pool_ = ThreadPool::Shared();
};

}  // namespace clutil::detail
