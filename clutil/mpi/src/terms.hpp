#pragma once

// How ranks come to run the same loop.

#include <span>

#include "clutil/mpi.hpp"
#include "clutil/mpi/src/messages.hpp"
#include "clutil/src/launch/launch.hpp"

namespace clutil::detail::mpi {

Terms TermsOf(const LoopSettings& loop, const LogicalKernel& kernel,
              std::span<const ClusterArgument> arguments);
/// Throws `Error`, quoting the first difference.
void RequireSame(const Terms& own, const Terms& roots);

/// Fills in what follows from a launch that has been accepted.
void DescribeAbility(const Launch& launch, const RuntimeState& runtime, Offer& offer);
Accord Reconcile(std::span<const Offer> offers, const std::string& kernel);

}  // namespace clutil::detail::mpi
