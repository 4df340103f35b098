#pragma once

#include <string>
#include <vector>

#include "executor/bound_kernel.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::detail {

/// Runs the assignment's indices in private buffers, and throws `Error` if the kernel does not keep
/// to their footprints and promises, naming each that it breaks. The arguments stay as they are.
/// Returns a note on what could not be checked; empty if all was.
std::string CheckLaunch(const Launch& launch, const DeviceAssignment& assignment);

/// The same for the whole loop and each variant, on the first device that can run it, and on a CPU
/// if possible. It also throws if the variants' results differ.
std::vector<std::string> CheckLoop(const Launch& launch, RuntimeState& runtime);

}  // namespace clutil::detail
