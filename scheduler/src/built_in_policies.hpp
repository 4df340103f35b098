#pragma once

#include <span>

#include "clutil/scheduler/policy.hpp"

namespace clutil::detail {

/// The built-in policies with their default settings, the default policy first.
std::span<const AnyPolicy> BuiltInPolicies();

}  // namespace clutil::detail
