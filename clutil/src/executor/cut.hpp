#pragma once

#include <cstddef>

#include "clutil/src/executor/bound_kernel.hpp"

namespace clutil::detail {

/// One piece uploading, one computing, one downloading, and one that the host is copying.
inline constexpr size_t kPipelineDepth = 4;

/// The next piece of a chunk. A policy sizes chunks by time; pieces are sized by memory.
struct Cut {
  Range indices;
  MemoryAmount needs;
};

/// Takes the first piece of `rest`: all of it, unless its copies would be too large.
Cut CutPiece(const BoundKernel& bound, Range rest);

}  // namespace clutil::detail
