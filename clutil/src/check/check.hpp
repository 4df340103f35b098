#pragma once

#include <string>
#include <vector>

#include "clutil/src/executor/bound_kernel.hpp"
#include "clutil/src/runtime_state.hpp"

namespace clutil::detail {

/// Runs the posting's indices in private buffers, and throws `Error` if the kernel does not keep to
/// what its arguments declare. The arguments stay as they are. Returns a note on what could not be
/// checked; empty if all was.
std::string CheckLaunch(const Launch& launch, const Posting& posting);

/// The same for the whole loop and each variant, on the first device that can run it, and on a CPU
/// if possible. It also throws if the variants' results differ.
std::vector<std::string> CheckLoop(const Launch& launch, RuntimeState& runtime);

}  // namespace clutil::detail
