#pragma once

#include <string>

#include "clutil/loop.hpp"
#include "clutil/report.hpp"
#include "clutil/src/executor/work.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/runtime_state.hpp"

namespace clutil::detail {

/// A loop as the executor needs it.
struct LoopPlan {
  const LoopSettings& settings;
  const Geometry& geometry;
  Stopwatch stopwatch;         ///< Started when the loop was called.
  std::string name;            ///< For the report, unless the loop has its own.
  std::string model_key;       ///< The same for the model. Empty if such a loop has none.
  bool resident = false;       ///< As in `LoopState`.
  std::string why_one_device;  ///< Unless empty, only the fastest device runs, for this reason.
};

/// Runs a loop to its end. However that comes about, no chunk is in flight afterwards.
Report Execute(RuntimeState& runtime, const LoopPlan& plan, Work& work);

}  // namespace clutil::detail
