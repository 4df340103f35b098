#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "clutil/src/executor/bound_callable.hpp"
#include "clutil/src/executor/work.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/placement.hpp"
#include "clutil/src/memory/scatter.hpp"
#include "clutil/src/memory/whole_cache.hpp"

namespace clutil::detail {

/// Where a launch's chunks run, and what is known of them in advance.
struct Posting {
  size_t device;  ///< Its position among the kernel's.
  Worker& worker;
  Range indices;                ///< All chunks lie within these.
  Range home;                   ///< Most will lie within these; may be empty.
  WholeCache* cache = nullptr;  ///< For the launches of a body.
  bool backup = false;          ///< Its worker must stay free to be given up.
  bool repeatable = false;      ///< The same split must give the same bits.
  bool arriving = false;  ///< An input's slice is in the array only from when its chunk starts.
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

  BoundKernel(const Launch& launch, const Posting& posting, Target target);
  BoundKernel(const BoundKernel&) = delete;
  BoundKernel& operator=(const BoundKernel&) = delete;
  ~BoundKernel();

  /// Changes to another way, with no piece in flight. It may then have to be opened again. Does
  /// nothing if that would lose whole outputs.
  void Use(const Target& target);
  /// Sets all arguments but arrays and reductions.
  void SetPlainArguments();
  /// Does that, and places the lasting arrays. Adds the bytes moved to the first `chunk`.
  /// If it throws, it may be called again.
  void Open(const Stopwatch& stopwatch, ChunkRecord& chunk);
  /// Whether it needs no `Open`, as C++ never does.
  bool ready() const { return target_.on_host() || (opened_ && kernel_); }
  /// Runs a C++ variant on some indices of the ticket's chunk, and claims them. Returns what the
  /// user's function threw.
  std::exception_ptr RunOnHost(Range indices, Ticket& ticket);
  /// Brings whole outputs home, except those to be merged. Returns the bytes moved.
  uint64_t ReturnOutputs(const Stopwatch& stopwatch);
  /// Folds this device's share of each reduction into its array.
  void FoldShares() const;
  /// This device's copy of a `Scattered` array that other devices write too; otherwise nothing.
  std::optional<ScatteredCopy> CopyToMerge(const SlicedArray& array) const;

  const Launch& launch() const { return launch_; }
  size_t device() const { return posting_.device; }
  const Target& target() const { return target_; }
  Worker& worker() const { return posting_.worker; }
  WorkerPool& pool() const { return worker().pool(); }
  cl_kernel kernel() const { return kernel_.get(); }
  std::span<const Sliced> sliced() const { return sliced_; }

  Placement::Request RequestFor(const SlicedArray& array, Range indices) const {
    return {array, array.Bytes(indices), target_, worker()};
  }
  /// Points a parameter at a buffer that starts so many bytes into its array.
  void SetBuffer(size_t index, cl_mem buffer, uint64_t start) const;
  /// Launches one of the grids that cover a range, on the compute queue.
  Event Enqueue(NdRange grid, const Event& after) const;
  /// Folds one piece's result into this device's share of the reduction at `index`.
  void Accumulate(size_t index, std::vector<std::byte> partial);

  /// The device is out of memory, so frees what is idle. Returns whether the next `Open` will also
  /// ask for less.
  bool Economise();
  /// A piece has taken effect.
  void NoteEffect();
  /// A kernel has failed. Returns whether that spoils a whole output which it also reads.
  bool SpoilOutputs();
  /// Whether it has changed any data that the kernel reads, other than in a copy.
  bool irreversible() const { return irreversible_ || callable_.irreversible(); }
  /// Whether the kernel may write to a `PerDevice` buffer or image.
  bool writes_users_buffers() const { return writes_users_buffers_; }

 private:
  struct Lasting {
    const SlicedArray* array;
    bool merged = false;
    std::shared_ptr<const Window> window;
    Budget::Grant grant;
    std::shared_ptr<const Placement> placement;
  };

  void GiveBackKernel();
  void PlaceLasting(const Stopwatch& stopwatch, ChunkRecord& chunk);
  void SetOwnArgument(size_t index, const PerDeviceArgument& argument);
  void SetArgument(size_t index, size_t size, const void* value) const;
  void PlaceWhole(const SlicedArray& array, bool alone, Transfer& upload);
  void PrepareSliced();
  bool PlaceAroundHalos(const SlicedArray& array);

  const Launch& launch_;
  Posting posting_;
  Target target_;
  std::optional<Target> placed_for_;  // the way that the lasting arrays suit
  BoundCallable callable_;
  Handle<cl_kernel> kernel_;
  std::vector<Sliced> sliced_;
  std::vector<Lasting> lasting_;
  std::vector<std::vector<std::byte>> shares_;  // by argument
  Tether::Exposure users_memory_;
  bool writes_users_buffers_ = false;
  bool frugal_ = false;  // opens no windows
  std::atomic<bool> opened_ = false;
  std::atomic<bool> irreversible_ = false;
};

}  // namespace clutil::detail
