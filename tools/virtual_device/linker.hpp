#pragma once

#include <span>

#include "devices/source_tree.hpp"

namespace virtual_device {

/// Makes one source of several that were compiled apart. Each keeps its macros to itself, but for
/// those of a header that it shares, so that this is read once. Throws `Error` where one might
/// change the meaning of another.
clutil::detail::SourceTree Join(std::span<const clutil::detail::SourceTree> sources);

}  // namespace virtual_device
