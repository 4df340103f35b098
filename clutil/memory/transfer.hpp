#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "devices/event.hpp"
#include "memory/device_resources.hpp"
#include "memory/rectangle.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

/// Copies between the host and one device, in one direction and in order.
///
/// Memory that the device cannot reach at full speed passes through pinned blocks, and so do short
/// runs, which the host packs faster than a driver copies them.
class Transfer {
 public:
  enum class Direction : uint8_t {
    kUp,
    kDown,
    kDownAtOnce,  ///< Nothing that is staged reaches the host before `Commit`.
  };

  Transfer(QueueSet& queues, Direction direction, const Stopwatch& stopwatch);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { Abandon(); }

  /// The staging memory that copying these bytes of an array takes, if the window allows.
  static uint64_t StagingFor(const HostBytes& array, const RangeSet& bytes, const QueueSet& queues);

  /// Enqueues a copy between `host` and `buffer` from `offset` on, to start after `after`.
  void Copy(const HostBytes& host, cl_mem buffer, uint64_t offset, const Event& after = {});
  /// The same for some bytes of an array, and a buffer that begins at its byte `start`. Runs of one
  /// size at even distances travel as a rectangle.
  void Copy(const HostBytes& array, const RangeSet& bytes, cl_mem buffer, uint64_t start,
            const Event& after = {});
  /// Enqueues filling `bytes` of a buffer with copies of `pattern`. Only upwards.
  void Fill(cl_mem buffer, uint64_t bytes, std::string_view pattern);
  /// Starts what was enqueued, and returns its last command, which is empty if there is none.
  Event Flush() const;

  /// Waits until the device has done its part. Throws if that failed.
  void Wait();
  /// After `Wait`, brings staged downloads into host memory and frees the staging blocks.
  void Commit();
  /// All three of the above.
  void Complete();
  /// Takes these steps of a download through `QueueSet::Watched`, which may have to leave it
  /// behind.
  static void Watched(const std::shared_ptr<Transfer>& transfer,
                      std::function<void(Transfer&)> steps);
  /// Waits until the device has let go of whatever is unfinished, which may have failed.
  void Abandon() noexcept;

  uint64_t bytes() const { return bytes_; }
  /// Whether a download may have changed host memory.
  bool touched_host() const { return touched_host_; }
  /// After `Commit`. Host and link work side by side, so `busy` is that of the slower.
  Stage stage() const;

 private:
  struct Step {
    Event event;
    Rectangle host;
    BlockPool::Lease staging;
    std::vector<std::byte> set_aside;  // what was staged, if the block was needed before `Commit`
  };

  bool up() const { return direction_ == Direction::kUp; }
  Copier& copier() const { return up() ? memory_.packer() : memory_.unpacker(); }
  void Copy(const Rectangle& host, cl_mem buffer, uint64_t offset, const Event& after);
  void CopyStaged(const Rectangle& host, cl_mem buffer, uint64_t offset, const Event& after);
  void CopyDirectly(const HostBytes& host, cl_mem buffer, uint64_t offset, const Event& after);
  Event CopyLine(std::byte* host, uint64_t bytes, cl_mem buffer, uint64_t offset,
                 const Event& after) const;
  Event CopyRuns(const HostBytes& host, cl_mem buffer, uint64_t offset, uint64_t buffer_pitch,
                 const Event& after) const;
  void CopyOnHost(const Rectangle& host, std::byte* staging);
  void AwaitNext();
  void RetireNext();
  void FreeNextBlock();

  QueueSet& queues_;
  DeviceMemory& memory_;
  cl_command_queue queue_;
  Direction direction_;
  Stopwatch stopwatch_;
  std::vector<Step> steps_;
  size_t awaited_ = 0;
  size_t retired_ = 0;
  DriverWatch::Exposure exposure_;
  bool touched_host_ = false;
  std::vector<std::vector<std::byte>> patterns_;  // fills that had to be uploads
  uint64_t staged_bytes_ = 0;
  uint64_t bytes_ = 0;
  Stage link_;
  Seconds copying_{};
};

}  // namespace clutil::detail
