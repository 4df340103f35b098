#pragma once

#include <deque>
#include <span>
#include <vector>

#include "clutil/mpi.hpp"
#include "clutil/mpi/src/channel.hpp"
#include "clutil/src/memory/pages.hpp"

namespace clutil::detail::mpi {

/// A loop's arguments as one rank has them. In place of an array that lives on the root, another
/// rank has address space of the same size, of which only its own slices take memory.
class Replica {
 public:
  /// Throws `Error` for an argument that cannot cross ranks.
  Replica(std::vector<ClusterArgument> given, const Terms& terms, bool root);

  /// For this rank's launch.
  const std::vector<Argument>& arguments() const { return arguments_; }
  std::vector<HostBytes> Locate(std::span<const Slice> slices) const;
  /// Whether this rank must get an input's slices from the root.
  bool Lacks(size_t argument) const { return !root_ && !given_[argument].everywhere; }
  /// Whether one rank must run all of the loop.
  /// Whether an output overlaps another argument, in the bytes of each that the loop touches.
  Trouble FindOverlap(std::span<const Range> extents) const;
  bool HasWholeOutput() const;
  /// Whether some results stay on a rank until the loop ends.
  bool HasLateResults() const;

  // All ranks call these, before and after the loop.
  void ShareWholeInputs(Channel& channel) const;
  /// Brings the late results of these ranks to the root, which alone needs to know them all.
  /// Returns what a reduction's operation threw.
  Trouble Collect(std::span<const int> ranks, Channel& channel) const;
  void ShareOutputs(std::span<const Range> extents, Channel& channel) const;

 private:
  std::byte* Reserve(uint64_t bytes);
  Trouble Merge(size_t argument, int rank, Channel& channel) const;

  std::vector<ClusterArgument> given_;
  std::vector<Argument> arguments_;
  bool root_;
  std::deque<Pages> pages_;
  std::vector<std::vector<std::byte>> originals_;  // on the root, of `Scattered` arrays
};

}  // namespace clutil::detail::mpi
