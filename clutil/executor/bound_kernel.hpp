#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "executor/bound_callable.hpp"
#include "executor/transaction.hpp"
#include "executor/work.hpp"
#include "launch/launch.hpp"
#include "memory/merge.hpp"
#include "memory/placement.hpp"
#include "memory/whole_cache.hpp"

namespace clutil::detail {

/// Where a launch's chunks run, and what is known of them in advance.
struct DeviceAssignment {
  size_t device;  ///< Its position among the kernel's.
  QueueSet& queues;
  Range indices;                ///< All chunks lie within these.
  Range home;                   ///< Most will lie within these; may be empty.
  WholeCache* cache = nullptr;  ///< For the launches of a body.
  bool backup = false;          ///< Its queues must stay free to be given up.
  bool repeatable = false;      ///< The same split must give the same bits.
  bool arriving = false;  ///< An input's slice is in the array only from when its chunk starts.
  Protection protection = Protection::kNone;
  bool ahead = false;  ///< A piece of which nothing comes home is left running, as a `Tail`.
};

/// A launch's kernel on one device, with all that stays the same from chunk to chunk: its plain
/// arguments, the arrays that are placed once, and the device's running share of each reduction.
class BoundKernel {
 public:
  /// An array that each piece places for itself: in the wrapper or the window, if there is one.
  struct Sliced {
    const SlicedArray* array;
    std::shared_ptr<const Window> window{};
    std::optional<Placement> wrapper{};  ///< In place, around what all chunks touch.
  };

  BoundKernel(const Launch& launch, const DeviceAssignment& assignment, Target target);
  BoundKernel(const BoundKernel&) = delete;
  BoundKernel& operator=(const BoundKernel&) = delete;
  ~BoundKernel();

  /// Changes to another configuration, with no piece in flight. It may then have to be opened
  /// again. Does nothing if that would lose whole outputs.
  void Use(const Target& target);
  /// Sets all arguments but arrays and reductions.
  void SetPlainArguments();
  /// Replaces the scalars by those of another call, which must have the same footprint.
  void SetScalars(std::span<const Argument> arguments) const;
  /// Does the first, and places the arrays that serve the whole loop. Adds the bytes moved to the
  /// first `chunk`. If it throws, it may be called again.
  void Open(const Stopwatch& stopwatch, ChunkRecord& chunk);
  /// Whether it needs no `Open`, as C++ never does.
  bool ready() const { return target_.on_host() || (opened_ && kernel_); }
  /// Runs a C++ variant on some indices of the task's chunk, and claims them. Returns what the
  /// user's function threw.
  std::exception_ptr RunOnHost(Range indices, ChunkTask& task);
  /// Brings whole outputs home, except those to be merged. Returns the bytes moved.
  uint64_t ReturnOutputs(const Stopwatch& stopwatch);
  /// Folds this device's share of each reduction into its array.
  void FoldShares() const;
  /// This device's copy of a merged array that other devices write too; otherwise nothing.
  std::optional<DeviceCopy> CopyToMerge(const SlicedArray& array) const;

  const Launch& launch() const { return launch_; }
  size_t device() const { return assignment_.device; }
  const Target& target() const { return target_; }
  QueueSet& queues() const { return assignment_.queues; }
  DeviceResources& resources() const { return queues().resources(); }
  cl_kernel kernel() const { return kernel_.get(); }
  std::span<const Sliced> sliced() const { return sliced_; }

  Placement::Request RequestFor(const SlicedArray& array, Range indices) const {
    return RequestBytes(array, array.Touched(indices), array.Writes(indices));
  }
  /// Whether a change to the array leaves no way back to what the kernel read.
  bool ChangesForGood(const SlicedArray& array) const {
    return array.updated() && !(array.resident() && assignment_.protection == Protection::kLogged);
  }
  /// Whether a piece of these indices would copy nothing. It is open.
  bool WorksInPlace(Range indices) const;
  /// How many pieces may be in flight.
  size_t depth() const;
  /// Points an array's parameters at where it was placed.
  void SetArray(const SlicedArray& array, const Placement& placement);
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
  void NoteEffect(Range indices);
  bool runs_ahead() const { return assignment_.ahead; }
  /// A piece of these indices was left running.
  void NoteTail(Range indices) { indices_ahead_ += indices.size(); }
  uint64_t indices_ahead() const { return indices_ahead_; }
  /// A kernel has failed. Returns whether that spoils a whole output which it also reads.
  bool SpoilOutputs();
  /// Whether it has changed any data that the kernel reads, other than in a copy.
  bool irreversible() const { return irreversible_ || callable_.irreversible(); }
  /// Whether the kernel may do anything but write its arrays: print, or write a `PerDevice` object.
  bool has_effects() const { return has_effects_; }

 private:
  struct LoopPlacement {
    const SlicedArray* array;
    bool merged = false;
    std::shared_ptr<const Window> window;
    Budget::Grant grant;
    std::shared_ptr<const Placement> placement;
    // In a body, which may be changing other parts of a whole output: as it was, and as it is left.
    std::vector<std::byte> before;
    std::vector<std::byte> after;
  };

  Placement::Request RequestBytes(const SlicedArray& array, RangeSet bytes, RangeSet writes) const;
  void GiveBackKernel();
  void PlacePerLoop(const Stopwatch& stopwatch, ChunkRecord& chunk);
  void SetOwnArgument(size_t index, const PerDeviceArgument& argument);
  void SetArgument(size_t index, size_t size, const void* value) const;
  void RunOnlyOnce(std::string_view reason);
  void PlaceWhole(const SlicedArray& array, bool alone, Transfer& upload);
  uint64_t ReturnOutput(const LoopPlacement& per_loop, const Stopwatch& stopwatch);
  void PrepareSliced();
  std::optional<Placement> WrapAllChunks(const SlicedArray& array) const;

  const Launch& launch_;
  DeviceAssignment assignment_;
  Target target_;
  std::optional<Target> placed_for_;  // the configuration that `per_loop_` suits
  BoundCallable callable_;
  Handle<cl_kernel> kernel_;
  std::vector<Sliced> sliced_;
  std::vector<LoopPlacement> per_loop_;
  std::vector<std::vector<std::byte>> shares_;  // by argument
  DriverWatch::Exposure users_memory_;
  Handle<cl_mem> placeholder_;  // for an array of which a piece touches nothing
  Range ran_;                   // around all indices that have taken effect
  uint64_t indices_ahead_ = 0;
  bool has_effects_ = false;
  bool frugal_ = false;  // opens no windows
  std::atomic<bool> opened_ = false;
  std::atomic<bool> irreversible_ = false;
};

}  // namespace clutil::detail
