#pragma once

#include <span>
#include <vector>

#include "mpi/messages.hpp"

namespace clutil::detail::mpi {

/// Leaves each device and core of a host to one of the ranks that could use it, as evenly as it
/// can. A `shared` device stays with every rank that gets a core.
std::vector<HostResources> Allot(std::span<const HostResources> wishes);

}  // namespace clutil::detail::mpi
