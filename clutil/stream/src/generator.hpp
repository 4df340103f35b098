#pragma once

#include <span>
#include <string>

#include "stream/partition.hpp"

namespace clutil::detail::stream {

/// How a kernel deals a window's firings to work-items.
enum class Shape : uint8_t {
  kLoop,   ///< One work-item has all, in loops that a CPU's compiler vectorises.
  kLoops,  ///< The same with a loop for each filter, so that one which does not holds up no other.
  kLanes,  ///< Neighbouring work-items have neighbouring firings.
  kPrefetch,  ///< As that, while further work-items bring the next window into local memory.
  kGuarded,   ///< One work-item has all units, and leaves out the firings that lack input.
};

/// The work-items of a group that compute: four warps, or two wavefronts.
inline constexpr uint64_t kLanes = 128;
/// Those that prefetch: one wavefront, so that none has to do both.
inline constexpr uint64_t kMemoryLanes = 64;

/// A kernel's parameters are the part's inputs, its outputs and any state; if it is guarded, how
/// many firings of each node have input; where it starts on each
/// of those tapes; its count of units, and those of a *block*, which a work-group runs; and, if
/// rates are checked, an `int` for the worst fault.
std::string KernelName(size_t part, Shape shape);

/// A stateful part has only `Shape::kLoop` and `Shape::kGuarded`, in which one work-item runs all
/// its units.
bool CanTake(const Part& part, Shape shape, const Network& network);

/// The program with each part in each of these shapes that it can take. `Shape::kGuarded` comes
/// alone.
std::string Generate(const Network& network, std::span<const Part> parts,
                     std::span<const Shape> shapes, bool check_rates);

/// What a kernel's worst fault says.
std::string ExplainFault(int32_t fault, const Network& network);

}  // namespace clutil::detail::stream
