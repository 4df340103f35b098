#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "launch/launch.hpp"
#include "memory/device_resources.hpp"
#include "memory/resident_array.hpp"
#include "memory/transfer.hpp"

namespace clutil::detail {

/// Some bytes of an array, where a device can reach them. No command may still use it when it is
/// destroyed.
class Placement {
 public:
  /// What is to be placed, and for whom.
  struct Request {
    const SlicedArray& array;
    RangeSet bytes;
    const Target& target;
    QueueSet& queues;
    RangeSet writes{};  ///< The part of the bytes that is to come back.
    bool read = array.read();
    /// Unless null, a dense copy on the host that stands for the array.
    std::byte* shadow = nullptr;
    /// What is written must come home at once, as it could not be worked out again.
    bool write_through = false;
    /// The kernel may be enqueued behind tails, and be run again if one of them has failed.
    bool follows = false;

    /// A kernel finds the bytes at their usual distances, so a buffer has room for the gaps too.
    Range span() const { return Hull(bytes); }
    DeviceResources& resources() const { return queues.resources(); }
  };

  /// Whether `InPlace` would succeed at this moment.
  static bool CanBeInPlace(const Request& request);
  /// Fails where the device has memory of its own, the queues are isolated, the array is not
  /// `usable_in_place`, or another buffer is using any of the span in place, which OpenCL forbids
  /// even for reading unless one of the two devices has `coherent_host_memory`.
  static std::optional<Placement> InPlace(Request& request);
  /// In place too, through the buffer of a placement around it.
  static Placement Within(Request request, const Placement& around);
  /// In a pooled buffer. Enqueues the upload, if the kernel reads the array.
  static Placement Copied(Request request, Transfer& upload);
  /// In a window that covers the span. Enqueues the upload of what that lacks.
  static Placement InWindow(Request request, const Window& window, Transfer& upload);

  const SlicedArray& array() const { return *array_; }
  cl_mem buffer() const { return buffer_; }
  /// How many bytes of the array precede the buffer.
  uint64_t start() const { return start_; }
  const RangeSet& bytes() const { return bytes_; }
  const RangeSet& writes() const { return writes_; }
  /// Whether the kernel's results have to be downloaded to take effect.
  bool copied() const { return copied_; }
  /// Whether they stay on the device, as the only copy of that part of an `Array`.
  bool resident() const { return place_ != ResidentArray::kHost; }
  /// Those that use its window, and that the kernel has to follow.
  std::span<const TailUse> tails() const { return tails_; }
  /// The bytes of an `Array` that had to be downloaded from other devices first.
  uint64_t fetched() const { return fetched_; }

  /// Enqueues whatever brings the results of the command `after` into the array. Returns a command
  /// of the compute queue to wait for as well, if that took one.
  Event Return(QueueSet& queues, Transfer& download, const Event& after) const;
  /// Tells an `Array` that all commands have succeeded, or that some have not. Those of a `tail`
  /// may yet fail.
  void Settle(bool succeeded, const std::shared_ptr<const Tail>& tail = nullptr) const;

 private:
  struct Unclaim {
    Range addresses;
    void operator()(RangeClaims* claims) const { claims->Release(addresses); }
  };

  /// Takes the request's sets.
  Placement(Request& request, cl_mem buffer, uint64_t start);
  HostBytes Host() const { return shadow_ != nullptr ? HostBytes{shadow_} : array_->Host({}); }
  void PrepareHost(bool read);
  void Fetch(const RangeSet& bytes);
  void CopyIn(bool read, Transfer& upload);

  const SlicedArray* array_;
  RangeSet bytes_;
  RangeSet writes_;
  std::byte* shadow_;
  cl_mem buffer_;
  uint64_t start_;
  Deadline deadline_;
  uint64_t fetched_ = 0;
  bool copied_ = false;
  size_t place_ = ResidentArray::kHost;  // where an `Array` has the results
  std::vector<TailUse> tails_;
  BlockPool::Lease block_;
  std::unique_ptr<RangeClaims, Unclaim> claim_{nullptr, Unclaim{}};
  DriverWatch::Exposure exposure_;
  Handle<cl_mem> wrapper_;  // released before its claim
};

}  // namespace clutil::detail
