#pragma once

#include <memory>
#include <span>
#include <vector>

#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/placement.hpp"
#include "clutil/src/memory/whole_cache.hpp"

namespace clutil::detail {

/// Where a launch's chunks run, and what is known of them in advance.
struct Posting {
  size_t device;  ///< Its position among the kernel's.
  Worker& worker;
  Range indices;                ///< All chunks lie within these.
  Range home;                   ///< Most will lie within these; may be empty.
  WholeCache* cache = nullptr;  ///< For the launches of a body.
};

/// A launch's kernel on one device, with all that stays the same from chunk to chunk: its plain
/// arguments, the arrays that are placed once, and the device's running share of each reduction.
class BoundKernel {
 public:
  /// An array that each piece places for itself: in the window, where there is one that covers it.
  struct Sliced {
    const SlicedArray* array;
    std::shared_ptr<const Window> window;
  };

  BoundKernel(const Launch& launch, const Posting& posting);
  BoundKernel(const BoundKernel&) = delete;
  BoundKernel& operator=(const BoundKernel&) = delete;
  ~BoundKernel();

  /// Sets the arguments and places the lasting arrays. Adds the bytes moved to the first `chunk`.
  void Open(const Stopwatch& stopwatch, ChunkRecord& chunk);
  /// Brings whole outputs home, except those to be merged, and folds the reductions into their
  /// arrays. Returns the bytes moved.
  uint64_t Close(const Stopwatch& stopwatch);
  /// This device's copy of a `Scattered` array that other devices write too; otherwise null.
  const Placement* CopyToMerge(const SlicedArray& array) const;

  const Launch& launch() const { return launch_; }
  const Launch::Target& target() const { return target_; }
  Worker& worker() const { return posting_.worker; }
  WorkerPool& pool() const { return worker().pool(); }
  cl_kernel kernel() const { return kernel_.get(); }
  std::span<const Sliced> sliced() const { return sliced_; }

  Placement::Request RequestFor(const SlicedArray& array, Range indices) const {
    return {array, array.Bytes(indices), target_, pool()};
  }
  /// Points a parameter at a buffer that starts so many bytes into its array.
  void SetBuffer(size_t index, cl_mem buffer, uint64_t start) const;
  /// Folds one piece's result into this device's share of the reduction at `index`.
  void Accumulate(size_t index, std::vector<std::byte> partial);

 private:
  struct Lasting {
    const SlicedArray* array;
    bool merged = false;
    std::shared_ptr<const Window> window;
    Budget::Grant grant;
    std::shared_ptr<const Placement> placement;
  };

  void SetPlainArguments() const;
  void SetArgument(size_t index, size_t size, const void* value) const;
  void PlaceWhole(const SlicedArray& array, bool alone, Transfer& upload);
  void PrepareSliced();
  bool PlaceAroundHalos(const SlicedArray& array);

  const Launch& launch_;
  const Launch::Target& target_;
  Posting posting_;
  Handle<cl_kernel> kernel_;
  std::vector<Sliced> sliced_;
  std::vector<Lasting> lasting_;
  std::vector<std::vector<std::byte>> shares_;  // by argument
};

}  // namespace clutil::detail
