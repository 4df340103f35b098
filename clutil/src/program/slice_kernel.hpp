#pragma once

#include <span>
#include <string>
#include <string_view>

#include "devices/src/signature.hpp"

namespace clutil::detail {

// A kernel indexes its arrays from their start, while a device holds only a slice of each. So each
// kernel gets a generated twin, which takes one more `ulong` per array: how many bytes of the array
// precede the buffer. The twin moves the pointers back by that much and calls the kernel.

std::string SliceKernelName(std::string_view kernel);

/// The twins of all kernels that have arrays and no `local` variables.
std::string SliceKernels(std::span<const Signature> kernels);

}  // namespace clutil::detail
