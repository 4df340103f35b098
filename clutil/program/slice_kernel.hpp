#pragma once

#include <string>
#include <string_view>

#include "devices/signature.hpp"
#include "devices/source_tree.hpp"

namespace clutil::detail {

// A kernel indexes its arrays from their start, while a device holds only a slice of each. So each
// kernel gets a generated twin, which takes one more `ulong` per array: how many bytes of the array
// precede the buffer. The twin moves the pointers back by that much and calls the kernel.

std::string SliceKernelName(std::string_view kernel);

/// Whether the kernel needs a twin, and does the same when that calls it as when it is launched.
bool TakesSliceKernel(const Signature& kernel, const SourceTree& source);

std::string SliceKernel(const Signature& kernel);

}  // namespace clutil::detail
