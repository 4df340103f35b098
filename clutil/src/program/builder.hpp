#pragma once

#include <string>

#include "clutil/src/program/work_items.hpp"
#include "devices/src/program_cache.hpp"
#include "devices/src/source_tree.hpp"

namespace clutil::detail {

/// All that decides what a build of a user's source contains.
struct Recipe {
  const SourceTree& source;
  WorkItemUse use;
  std::string encoding;  ///< `LoopEncoding::options`; empty for work-item functions as they are.
};

/// Builds the source together with the kernels that the library generates from its signatures, or
/// takes that from the cache. `position` tells a runtime's devices apart. Throws `BuildError`.
BuiltProgram Build(const Recipe& recipe, const Device& device, size_t position,
                   const ProgramCache& cache);

/// The same with further `options`, and with no generated kernels.
BuiltProgram BuildPlain(const SourceTree& source, const std::string& options, const Device& device,
                        const ProgramCache& cache);

}  // namespace clutil::detail
