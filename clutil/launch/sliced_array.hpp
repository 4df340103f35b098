#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "launch/array_plan.hpp"
#include "launch/host_bytes.hpp"
#include "launch/range_claims.hpp"

namespace clutil::detail {

/// An array argument and its plan: it turns a loop's indices into bytes.
class SlicedArray {
 public:
  /// What the arrays of a launch share.
  struct Locks {
    std::mutex maps;   ///< Serialises calls of the user's functions.
    std::mutex halos;  ///< As `HostBytes::lock`.
  };

  /// Throws `Error` if a `Mapped` function makes no sense. All that is given outlives this object.
  SlicedArray(const ArrayPlan& plan, const PlanRequest& request, Locks& locks);

  const ArrayPlan& plan() const { return plan_; }
  /// Of the parameter that stands for all that are given the array.
  size_t index() const { return index_; }
  const Parameter& parameter() const { return kernel_.parameters[index_]; }
  const ArrayArgument& declared() const { return Given(index_); }
  const DataType& element() const { return element_; }
  uint64_t size_bytes() const { return size_bytes_; }
  /// Null unless it is an `Array`.
  ResidentArray* resident() const { return declared().resident; }
  HostBytes Host(Range bytes) const {
    const ArrayArgument& array = declared();
    return {array.data, bytes, array.run_bytes, array.pitch_bytes,
            updated_with_halo() ? &locks_.halos : nullptr};
  }

  /// Whether a device needs what it holds, if only to bring the unwritten parts back unchanged.
  bool read() const { return !plan_.overwritten || whole(); }
  bool written() const { return plan_.written(); }
  /// Running an index twice could change its result.
  bool updated() const { return written() && (plan_.read() || merged()); }
  /// It is placed once on a device, for all chunks.
  bool whole() const { return plan_.sharing != Sharing::kSliced; }
  bool merged() const { return plan_.sharing == Sharing::kMerged; }
  bool has_halo() const { return plan_.halo && !whole(); }
  /// A chunk reads bytes that lie among those that others write. It needs none that they change.
  bool updated_with_halo() const { return has_halo() && written(); }
  /// Whether OpenCL C, or else C++, can use the array where it lies.
  bool usable_in_place(bool by_opencl = true) const;

  /// The bytes that these indices may touch; for a whole array, all around those that any may.
  RangeSet Touched(Range indices) const;
  /// The range around those.
  Range Span(Range indices) const;
  /// The bytes that they may write; for a whole array, all around those.
  RangeSet Writes(Range indices) const;
  /// The ranges around what the whole loop may touch, and write.
  Range extent() const { return extent_; }
  Range all_writes() const { return all_writes_; }

  /// Notes that a chunk writes these bytes. Throws if the user's map gave any to another chunk.
  void ClaimOutput(const RangeSet& written) const;
  void ReleaseOutputs() const;

 private:
  const ArrayArgument& Given(size_t index) const {
    return std::get<ArrayArgument>(arguments_[index]);
  }
  Range Around(Range indices) const;
  Range Mapped(size_t index, Range indices) const;
  void SampleMap() const;

  const ArrayPlan& plan_;
  const Signature& kernel_;
  std::span<const Argument> arguments_;
  const Geometry& loop_;
  Locks& locks_;
  size_t index_;
  DataType element_;
  uint64_t size_bytes_ = 0;
  uint64_t alignment_ = 1;  // that the parameters' types ask for
  Range extent_;
  Range all_writes_;
  std::unique_ptr<RangeClaims> outputs_;  // only for a mapped output
};

}  // namespace clutil::detail
