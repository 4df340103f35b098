#pragma once

#include <memory>

#include "executor/loop_plan.hpp"
#include "launch/launch.hpp"

namespace clutil::detail {

/// Runs a launch on all devices that suit it. `before` is called once its `Array`s are known to be
/// free, and may add to the plan.
Report ExecuteLaunch(RuntimeState& runtime, const LoopSettings& settings,
                     const std::shared_ptr<const Launch>& launch, LoopContext context,
                     Stopwatch stopwatch, const std::function<void(LoopPlan&)>& before);

}  // namespace clutil::detail
