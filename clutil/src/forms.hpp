#pragma once

// The two forms of `ParallelFor`, for those who run them as part of something larger.

#include <functional>
#include <memory>

#include "clutil/chunk.hpp"
#include "clutil/src/executor/errand.hpp"
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/launch/launch.hpp"

namespace clutil::detail {

Report RunLaunch(RuntimeState& runtime, const LoopSettings& settings,
                 const std::shared_ptr<const Launch>& launch, Errand errand,
                 Stopwatch stopwatch = {});
Report RunBodyLoop(RuntimeState& runtime, const LoopSettings& settings,
                   const std::function<void(Chunk&)>& body, Errand errand);

}  // namespace clutil::detail
