#include "scheduler/src/built_in_policies.hpp"

#include <array>

namespace clutil::detail {

std::span<const AnyPolicy> BuiltInPolicies() {
  static const std::array kPolicies{PinaPolicy(),   StaticPolicy(),    DynamicPolicy(),
                                    GuidedPolicy(), FactoringPolicy(), EgsPolicy()};
  return kPolicies;
}

}  // namespace clutil::detail
