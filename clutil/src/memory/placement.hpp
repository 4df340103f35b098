#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "clutil/src/executor/worker.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/resident_array.hpp"
#include "clutil/src/memory/transfer.hpp"

namespace clutil::detail {

/// Some bytes of an array, where a device can reach them. No command may still use it when it is
/// destroyed.
class Placement {
 public:
  /// What is to be placed, and for whom.
  struct Request {
    const SlicedArray& array;
    Range bytes;
    const Target& target;
    Worker& worker;

    WorkerPool& pool() const { return worker.pool(); }
  };

  /// Whether `InPlace` would succeed at this moment.
  static bool CanBeInPlace(const Request& request);
  /// Fails where the device has memory of its own, the worker is isolated, the array is a view or
  /// misaligned, or another buffer is using any of these bytes in place, which OpenCL forbids even
  /// for reading.
  static std::optional<Placement> InPlace(const Request& request);
  /// In a pooled buffer. Enqueues the upload, if the kernel reads the array.
  static Placement Copied(const Request& request, Transfer& upload);
  /// In an `Array`'s window, which covers the bytes. Enqueues the upload of what it lacks.
  static Placement InWindow(const Request& request, const Window& window, Transfer& upload);

  const SlicedArray& array() const { return *array_; }
  cl_mem buffer() const { return buffer_; }
  /// How many bytes of the array precede the buffer.
  uint64_t start() const { return start_; }
  Range bytes() const { return bytes_; }
  bool copied() const { return block_ != nullptr; }
  bool in_window() const { return place_ != ResidentArray::kHost; }
  /// The bytes of an `Array` that had to be downloaded from other devices first.
  uint64_t fetched() const { return fetched_; }

  /// Enqueues whatever brings the results of the command `after` into the array. Returns a command
  /// of the compute queue to wait for as well, if that took one.
  Event Return(Worker& worker, Transfer& download, const Event& after) const;
  /// Tells an `Array` that all commands have succeeded, or that some have not.
  void Settle(bool succeeded) const;

 private:
  struct Unclaim {
    Range addresses;
    void operator()(Claims* claims) const { claims->Release(addresses); }
  };

  explicit Placement(const Request& request) : array_(&request.array), bytes_(request.bytes) {}
  void FetchIfRead(Range bytes);

  const SlicedArray* array_;
  Range bytes_;
  cl_mem buffer_ = nullptr;
  uint64_t start_ = 0;
  uint64_t fetched_ = 0;
  size_t place_ = ResidentArray::kHost;  // where an `Array` has the results
  BlockPool::Lease block_;
  std::unique_ptr<Claims, Unclaim> claim_{nullptr, Unclaim{}};
  Tether::Exposure exposure_;
  Handle<cl_mem> wrapper_;  // released before its claim
};

}  // namespace clutil::detail
