#include "scheduler/built_in_policies.hpp"

#include <array>

namespace clutil::detail {

std::span<const AnyPolicy> BuiltInPolicies() {
  static const std::array policies{PinaPolicy(),   StaticPolicy(),    DynamicPolicy(),
                                   GuidedPolicy(), FactoringPolicy(), EgsPolicy()};
  return policies;
}

}  // namespace clutil::detail
