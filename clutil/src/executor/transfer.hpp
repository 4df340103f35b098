#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/executor/worker.hpp"
#include "devices/src/event.hpp"

namespace clutil::detail {

/// Copies between the host and one device, in one direction and in order.
///
/// For a device with memory of its own they pass through pinned blocks: the link is several times
/// faster from there, and the driver never touches the caller's memory.
class Transfer {
 public:
  enum class Direction : uint8_t { kUp, kDown };

  Transfer(Worker& worker, Direction direction, const Stopwatch& stopwatch);

  /// Enqueues a copy between `host` and `buffer` from `offset` on, to start after `after`.
  void Copy(std::span<std::byte> host, cl_mem buffer, uint64_t offset, const Event& after = {});
  /// Enqueues filling `bytes` of a buffer with copies of `pattern`. Only upwards.
  void Fill(cl_mem buffer, uint64_t bytes, std::string_view pattern);
  /// Starts what was enqueued, and returns its last command, which is empty if there is none.
  const Event& Flush() const;

  /// Waits until the device has done its part. Throws if that failed.
  void Wait();
  /// After `Wait`, brings staged downloads into host memory.
  void Commit();
  /// After a failure, waits until the device has let go of what was enqueued.
  void Abandon() const noexcept { clFinish(queue_); }

  uint64_t bytes() const { return bytes_; }
  /// After `Commit`. Host and link work side by side, so `busy` is that of the slower.
  Stage stage() const;

 private:
  struct Step {
    Event event;
    std::span<std::byte> host;
    BlockPool::Lease staging;
  };

  void CopyStep(std::span<std::byte> host, cl_mem buffer, uint64_t offset, const Event& after);
  void CopyOnHost(std::byte* to, const std::byte* from, size_t bytes);
  void Await(const Step& step);
  void Retire(Step& step);

  WorkerPool& pool_;
  cl_command_queue queue_;
  Direction direction_;
  const Stopwatch& stopwatch_;
  std::vector<Step> steps_;
  size_t retired_ = 0;
  std::vector<std::vector<std::byte>> patterns_;  // fills that had to be uploads
  uint64_t staged_bytes_ = 0;
  uint64_t bytes_ = 0;
  Stage link_;
  Seconds copying_{};
};

}  // namespace clutil::detail
