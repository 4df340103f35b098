#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/range.hpp"

namespace clutil {

/// A length of time, or a moment counted from the start of the loop.
using Seconds = std::chrono::duration<double>;

/// What one engine of a device did for a chunk. Time spent queued behind others is not counted.
struct Stage {
  Seconds begin{};
  Seconds end{};
  Seconds busy{};  ///< Less than `end - begin` if the stage ran in several pieces.
};

/// What happened to one chunk. Policies and the report learn from this record alone.
struct ChunkRecord {
  size_t device = 0;  ///< Position in the runtime's list of devices.
  Range range;
  uint32_t compute_units = 0;  ///< As the policy's `Decision` asked.
  Seconds predicted{};         ///< As the policy's `Decision` said.
  Seconds assigned{};          ///< When the policy handed it out.
  Seconds finished{};          ///< When its results were in the caller's memory.
  Stage upload;                ///< Empty for data used in place.
  Stage kernel;                ///< For a body: from its call until its queue had drained.
  Stage download;
  Seconds setup{};  ///< One-off work before the upload, such as sending `Whole` arrays.
  uint64_t bytes_up = 0;
  uint64_t bytes_down = 0;
};

/// What limits a device in a loop.
enum class Bound {
  kUnknown,   ///< It ran no chunk.
  kCompute,   ///< Its kernels, whether they wait for arithmetic or for its own memory.
  kTransfer,  ///< Moving data to it or back.
  kLaunches,  ///< The fixed cost of starting chunks and hearing that they have ended.
};

}  // namespace clutil
