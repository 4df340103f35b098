#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "executor/bound_callable.hpp"

namespace clutil::detail {

/// The contents of a private buffer: an argument, between two guard zones.
using Contents = AlignedBytes;

template <class T>
T Load(const Contents& contents, uint64_t at) {
  T value;
  std::memcpy(&value, &contents[at], sizeof value);
  return value;
}

/// An array or reduction as the check handles it. Its ranges count bytes of its `Contents`.
class GuardedCopy {
 public:
  /// Two kinds of wrong data. Neither is wild, as a kernel may use it for an index or a bound.
  enum class Poison : uint8_t { kLow, kHigh };

  /// Copies the argument's data.
  GuardedCopy(const Launch& launch, size_t index);

  size_t index() const { return index_; }
  std::vector<size_t> parameters() const {
    return array_ ? array_->plan().parameters : std::vector{index_};
  }
  const std::string& name() const { return name_; }
  /// Null for a reduction.
  const SlicedArray* array() const { return array_; }
  bool written() const { return !array_ || array_->written(); }
  const DataType& type() const { return type_; }
  /// As a chunk finds it: the caller's data, or a reduction's identity.
  const Contents& initial() const { return initial_; }
  /// The caller's data.
  const Contents& given() const { return array_ ? initial_ : given_; }

  Range all() const { return {0, initial_.size()}; }
  /// Without the guard zones.
  Range proper() const { return {guard_, initial_.size() - guard_}; }
  /// The ranges around what these indices are taken to touch, and to write.
  Range Slice(Range indices) const;
  Range Writes(Range indices) const;
  /// What a device would not be sent for them, but for gaps among their results.
  RangeSet Unread(Range indices) const;
  /// What would not come back from it.
  RangeSet Unwritten(Range indices) const;
  Range OfElements(Range elements) const;
  uint64_t elements() const { return proper().size() / type_.size; }
  /// Negative before the array.
  int64_t ElementAt(uint64_t byte) const;
  /// Whether it is in the fourth lane of a vector of three.
  bool IsPadding(uint64_t byte) const {
    return three_lanes_ && (byte - guard_) / type_.lane_size % 4 == 3;
  }

  void Corrupt(Contents& contents, const RangeSet& bytes, Poison poison) const;
  /// The first result that differs by more than the order of atomic operations could explain,
  /// among so many work-items. `parts` are results of chunks, which may have cancelled out.
  std::optional<uint64_t> FindDifference(const Contents& a, const Contents& b, Range bytes,
                                         uint64_t items,
                                         const std::vector<const Contents*>& parts = {}) const;

 private:
  RangeSet AllBut(RangeSet bytes) const;
  bool SameElements(const Contents& a, const Contents& b, Range bytes) const;

  size_t index_;
  std::string name_;
  const SlicedArray* array_ = nullptr;
  DataType type_;
  bool three_lanes_;
  uint64_t guard_ = 0;
  Contents initial_;
  Contents given_;
};

/// From the first byte of `bytes` in which two contents differ to the last; empty if none does.
Range Changed(const Contents& a, const Contents& b, Range bytes);

}  // namespace clutil::detail
