#pragma once

#include <memory>
#include <mutex>

#include "clutil/argument.hpp"
#include "clutil/src/claims.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/launch/host_bytes.hpp"
#include "devices/src/signature.hpp"

namespace clutil::detail {

/// An array argument whose access is known to be sound for a loop: it turns indices into bytes.
class SlicedArray {
 public:
  /// Throws `Error` if the access makes no sense or the array is too short. All arguments outlive
  /// this object. `map_mutex` serialises calls of the user's functions.
  SlicedArray(const ArrayArgument& array, const Signature& kernel, size_t index,
              const Geometry& loop, std::mutex& map_mutex);

  size_t index() const { return index_; }
  const Parameter& parameter() const { return kernel_.parameters[index_]; }
  const ArrayArgument& declared() const { return array_; }
  const DataType& element() const { return element_; }
  /// Null unless it is an `Array`.
  ResidentArray* resident() const { return array_.resident; }
  HostBytes Host(Range bytes) const {
    return {array_.data, bytes, array_.run_bytes, array_.pitch_bytes};
  }
  bool read() const { return array_.mode != ArrayArgument::Mode::kOut || scattered(); }
  bool written() const { return array_.mode != ArrayArgument::Mode::kIn; }
  /// Both, so that running an index twice would change its result.
  bool updated() const { return read() && written(); }
  bool whole() const { return array_.pattern == Pattern::kWhole || scattered(); }
  bool scattered() const { return array_.pattern == Pattern::kScattered; }
  bool mapped() const { return array_.pattern == Pattern::kMapped; }
  bool per_group() const { return array_.pattern == Pattern::kPerGroup; }
  bool has_halo() const { return array_.halo_before != 0 || array_.halo_after != 0; }
  /// Whether a kernel can use the array where it lies.
  bool usable_in_place() const {
    return array_.run_bytes == array_.pitch_bytes &&
           reinterpret_cast<uintptr_t>(array_.data) % element_.alignment == 0;
  }

  /// The bytes that these indices touch.
  Range Bytes(Range indices) const;
  /// The bytes that the whole loop touches.
  Range extent() const { return extent_; }

  /// Notes that a chunk writes these bytes. Throws if the user's map gave any to another chunk.
  void ClaimOutput(Range bytes) const;
  void ReleaseOutputs() const;

 private:
  using Pattern = ArrayArgument::Pattern;

  void CheckPattern() const;
  void CheckLength() const;
  void SampleMap() const;
  Range Owned(Range indices) const;
  Range Mapped(Range indices) const;
  [[noreturn]] void Reject(std::string_view problem) const;

  const ArrayArgument& array_;
  const Signature& kernel_;
  size_t index_;
  const Geometry& loop_;
  std::mutex& map_mutex_;
  DataType element_;
  uint64_t count_;
  Range extent_;
  std::unique_ptr<Claims> outputs_;  // only for a mapped output
};

}  // namespace clutil::detail
