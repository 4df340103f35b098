#pragma once

// How ranks come to run the same loop.

#include <span>

#include "clutil/mpi.hpp"
#include "executor/runtime_state.hpp"
#include "launch/launch.hpp"
#include "mpi/messages.hpp"

namespace clutil::detail::mpi {

std::vector<Argument> WithoutPlacing(std::span<const ClusterArgument> arguments);
LoopDescription DescribeLoop(const LoopSettings& loop, const LogicalKernel& kernel,
                             std::span<const ClusterArgument> arguments);
/// Throws `Error`, quoting the first difference.
void RequireSame(const LoopDescription& own, const LoopDescription& roots);

/// Fills in what follows from a launch that has been accepted.
void DescribeAbility(const Launch& launch, const RuntimeState& runtime, Offer& offer);
Agreement Reconcile(std::span<const Offer> offers, const std::string& kernel);

}  // namespace clutil::detail::mpi
