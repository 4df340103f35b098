#pragma once

#include <memory>

#include "scheduler/src/learning_policy.hpp"

namespace clutil::detail {

/// PINA for a loop whose data comes from the host and returns there, so that any device may as well
/// run any index.
std::unique_ptr<LearningPolicy> MakeStreamingPina();

}  // namespace clutil::detail
