#pragma once

#include <memory>
#include <span>
#include <vector>

#include "clutil/src/executor/placement.hpp"
#include "clutil/src/executor/whole_cache.hpp"
#include "clutil/src/launch/launch.hpp"

namespace clutil::detail {

/// A launch's kernel on one device, with all that stays the same from chunk to chunk: its plain
/// arguments, the arrays that are placed once, and the device's running share of each reduction.
class BoundKernel {
 public:
  /// `cache` may be null. Everything outlives this object.
  BoundKernel(const Launch& launch, size_t device, Worker& worker, WholeCache* cache);
  BoundKernel(const BoundKernel&) = delete;
  BoundKernel& operator=(const BoundKernel&) = delete;
  ~BoundKernel();

  /// Sets the arguments and places the lasting arrays, for chunks within `indices`. Adds the bytes
  /// that this moved to `chunk`.
  void Open(Range indices, const Stopwatch& stopwatch, ChunkRecord& chunk);
  /// Brings whole outputs home and folds the reductions into their arrays. Returns the bytes moved.
  uint64_t Close(const Stopwatch& stopwatch);

  const Launch& launch() const { return launch_; }
  const Launch::Target& target() const { return target_; }
  Worker& worker() const { return worker_; }
  cl_kernel kernel() const { return kernel_.get(); }
  /// The arrays that each piece has to place for itself.
  std::span<const SlicedArray* const> sliced() const { return sliced_; }
  /// Device memory that the lasting arrays take.
  uint64_t lasting_bytes() const { return lasting_bytes_; }

  /// Points a parameter at a buffer that starts so many bytes into its array.
  void SetBuffer(size_t index, cl_mem buffer, uint64_t start) const;
  /// Folds one piece's result into this device's share of the reduction at `index`.
  void Accumulate(size_t index, std::vector<std::byte> partial);

 private:
  struct Lasting {
    const SlicedArray* array;
    std::shared_ptr<const Placement> placement;
  };

  void SetPlainArguments() const;
  void SetArgument(size_t index, size_t size, const void* value) const;
  std::shared_ptr<const Placement> PlaceOnce(const SlicedArray& array, Range indices,
                                             Transfer& upload);

  const Launch& launch_;
  const Launch::Target& target_;
  Worker& worker_;
  WholeCache* cache_;
  Handle<cl_kernel> kernel_;
  std::vector<const SlicedArray*> sliced_;
  std::vector<Lasting> lasting_;
  uint64_t lasting_bytes_ = 0;
  std::vector<std::vector<std::byte>> shares_;  // by argument
};

}  // namespace clutil::detail
