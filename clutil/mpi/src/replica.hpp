#pragma once

#include <deque>
#include <span>
#include <vector>

#include "clutil/mpi.hpp"
#include "memory/pages.hpp"
#include "mpi/channel.hpp"

namespace clutil::detail::mpi {

/// A loop's arguments as one rank has them. In place of an array that lives on the root, another
/// rank has address space of the same size, of which only its own slices take memory.
class Replica {
 public:
  /// Throws `Error` for an argument that cannot cross ranks.
  Replica(std::vector<ClusterArgument> given, const LoopDescription& description, bool root);

  /// For this rank's launch.
  const std::vector<Argument>& arguments() const { return arguments_; }
  std::vector<HostBytes> Locate(std::span<const Slice> slices) const;
  /// Whether this rank must get what it reads of an array from the root.
  bool Lacks(size_t argument) const;
  /// Whether an output overlaps another argument, in the bytes of each that the loop touches.
  RankError FindOverlap(std::span<const Route> routes) const;

  // All ranks call this before the loop, and the next two after it.

  /// Takes the layout that they have agreed on, and shares the whole arrays.
  void Begin(const Layout& layout, Channel& channel);
  /// Brings the late results of these ranks to the root, which alone needs to know them all.
  /// Returns what a reduction's operation threw.
  RankError Collect(std::span<const int> ranks, Channel& channel) const;
  void ShareOutputs(Channel& channel) const;

  // Only after `Begin`.

  /// Whether one rank must run all of the loop.
  bool one_rank() const { return one_rank_; }
  /// Whether that must be the same rank in every loop.
  bool stateful() const { return stateful_; }
  /// Whether some results stay on a rank until the loop ends.
  bool HasLateResults() const;

 private:
  std::byte* Reserve(uint64_t bytes);
  HostBytes Part(size_t argument, Range bytes) const;
  HostBytes Results(size_t argument) const;
  bool IsLate(size_t argument) const;
  RankError Merge(size_t argument, int rank, Channel& channel) const;

  std::vector<ClusterArgument> given_;
  std::vector<Argument> arguments_;
  bool root_;
  std::vector<Route> routes_;
  bool one_rank_ = false;
  bool stateful_ = false;
  std::deque<Pages> pages_;
  std::vector<std::vector<std::byte>>
      originals_;  // on the root, of what may change in merged arrays
};

}  // namespace clutil::detail::mpi
