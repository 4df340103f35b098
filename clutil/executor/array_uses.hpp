#pragma once

#include <memory>
#include <vector>

#include "executor/runtime_state.hpp"
#include "launch/launch.hpp"

namespace clutil::detail {

/// Whether it is an `Array` that is sliced, on a machine where it matters where its parts are.
bool HasOwners(const SlicedArray& array, const RuntimeState& runtime);

/// A launch's hold on its `Array`s, which keeps clashing host views away while it lives.
class ArrayUses {
 public:
  /// Throws `Error` if such a view exists already, or if an array belongs to another runtime.
  ArrayUses(const Launch& launch, Range indices, const RuntimeState& runtime);

  bool empty() const { return uses_.empty(); }
  /// Whether any of them `HasOwners`.
  bool has_owners() const { return !sliced_.empty(); }
  /// The indices that each device ran when one of those arrays was last used, in terms of this
  /// launch's loop, and the step up to then. Empty if none has been.
  Ownership FindOwnership() const;
  /// Records the chunks that each device has now run.
  void SetOwnership(std::vector<RangeSet> chunks, Step step) const;

 private:
  const Geometry& loop_;
  size_t devices_;
  std::vector<std::shared_ptr<void>> uses_;
  std::vector<ResidentArray*> sliced_;
};

/// Whether the host has all that a launch touches of its `Array`s.
bool ArraysAreAtHome(const Launch& launch);

}  // namespace clutil::detail
