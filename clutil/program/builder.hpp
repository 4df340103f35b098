#pragma once

#include <functional>
#include <string>

#include "devices/program_cache.hpp"
#include "devices/source_tree.hpp"
#include "program/work_items.hpp"

namespace clutil::detail {

/// All that decides what a build of a user's source contains.
struct BuildInputs {
  const SourceTree& source;
  WorkItemUse use;
  std::string encoding;  ///< `LoopEncoding::options`; empty for work-item functions as they are.
  size_t tag = 0;        ///< Of a `BinaryTag`.
  /// Is told, as early as can be, what makes another compiler see the source as the device does.
  std::function<void(const std::string& prelude)> on_prelude{};
};

/// Builds the source together with the kernels that the library generates from its signatures, or
/// takes that from the cache. Throws `BuildError`.
BuiltProgram Build(const BuildInputs& recipe, const Device& device, const ProgramCache& cache);

/// The same with further `options`, and with no generated kernels.
BuiltProgram BuildPlain(const SourceTree& source, const std::string& options, const Device& device,
                        const ProgramCache& cache);

}  // namespace clutil::detail
