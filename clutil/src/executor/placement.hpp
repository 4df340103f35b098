#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "clutil/src/executor/transfer.hpp"
#include "clutil/src/executor/worker.hpp"
#include "clutil/src/launch/launch.hpp"

namespace clutil::detail {

/// Some bytes of an array, where a device can reach them: in place, or as a copy in a pooled
/// buffer. No command may still use it when it is destroyed.
class Placement {
 public:
  /// No bytes at all.
  Placement() = default;

  /// Whether `InPlace` would succeed at this moment.
  static bool CanBeInPlace(const SlicedArray& array, Range bytes, const Launch::Target& target,
                           const WorkerPool& pool);
  /// Fails where the device has memory of its own, the array is misaligned, or another buffer is
  /// using any of these bytes in place, which OpenCL forbids even for reading.
  static std::optional<Placement> InPlace(const SlicedArray& array, Range bytes,
                                          const Launch::Target& target, WorkerPool& pool);
  /// Enqueues the upload, if the kernel reads the array.
  static Placement Copied(const SlicedArray& array, Range bytes, const Launch::Target& target,
                          WorkerPool& pool, Transfer& upload);

  cl_mem buffer() const { return block_ ? block_->buffer.get() : wrapper_.get(); }
  /// How many bytes of the array precede the buffer.
  uint64_t start() const { return start_; }
  Range bytes() const { return bytes_; }

  /// Enqueues whatever brings the results of the command `after` into the array. Returns a command
  /// of the compute queue to wait for as well, if that took one.
  Event Return(const SlicedArray& array, Worker& worker, Transfer& download,
               const Event& after) const;

 private:
  struct Unclaim {
    Range addresses;
    void operator()(Claims* claims) const { claims->Release(addresses); }
  };

  Range bytes_;
  uint64_t start_ = 0;
  BlockPool::Lease block_;
  std::unique_ptr<Claims, Unclaim> claim_{nullptr, Unclaim{}};
  Handle<cl_mem> wrapper_;  // released before its claim
};

}  // namespace clutil::detail
