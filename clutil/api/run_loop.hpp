#pragma once

// The two forms of `ParallelFor`, for those who run them as part of something larger.

#include <functional>
#include <memory>

#include "clutil/chunk.hpp"
#include "executor/loop_context.hpp"
#include "launch/launch.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

Report RunLaunch(RuntimeState& runtime, const LoopSettings& settings,
                 const std::shared_ptr<const Launch>& launch, LoopContext context,
                 Stopwatch stopwatch = {});
Report RunBodyLoop(RuntimeState& runtime, const LoopSettings& settings,
                   const std::function<void(Chunk&)>& body, LoopContext context);

}  // namespace clutil::detail
