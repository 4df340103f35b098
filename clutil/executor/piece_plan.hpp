#pragma once

#include <cstddef>

#include "executor/bound_kernel.hpp"

namespace clutil::detail {

/// One piece uploading, one computing, one downloading, and one that the host is copying.
inline constexpr size_t kPipelineDepth = 4;

/// The next piece of a chunk. A policy sizes chunks by time; pieces are sized by memory.
struct PiecePlan {
  Range indices;
  MemoryAmount needs;
  uint64_t moved = 0;  ///< Bytes of its arrays that are copied.
};

/// Takes the first piece of `rest`: all of it, unless its copies would be too large or
/// exceed `most_moved` bytes.
PiecePlan PlanPiece(const BoundKernel& bound, Range rest, uint64_t most_moved);

}  // namespace clutil::detail
