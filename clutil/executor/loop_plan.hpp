#pragma once

#include <span>
#include <string>
#include <vector>

#include "clutil/loop.hpp"
#include "clutil/report.hpp"
#include "executor/loop_context.hpp"
#include "executor/runtime_state.hpp"
#include "program/geometry.hpp"
#include "scheduler/loop_controller.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail {

/// A loop as the executor needs it.
struct LoopPlan {
  const LoopSettings& settings;
  const Geometry& geometry;
  Stopwatch stopwatch;               ///< Started when the loop was called.
  std::string name;                  ///< For the report, unless the loop has its own.
  std::string model_key;             ///< The same for the model. Empty if such a loop has none.
  bool resident = false;             ///< As in `LoopState`.
  std::string why_one_device;        ///< As in `LoopRules`.
  bool with_host = false;            ///< The host takes part, if the runtime has a place for it.
  std::vector<std::string> notes{};  ///< For the report.
  std::span<const ArrayReport> arrays{};
  LoopContext context{};

  Deadline deadline() const { return stopwatch.Moment(settings.deadline); }
  size_t DeviceCount(const RuntimeState& runtime) const {
    return with_host ? runtime.resources.size() : runtime.devices.size();
  }
  /// The loop as its policy is to see it, before anything is known of its work.
  LoopState State(const RuntimeState& runtime) const;
  LoopRules Rules(const RuntimeState& runtime, const Recollection& past) const;
};

/// Names a loop's model. `fallback` is for a loop without a name, and is empty if it has no model.
std::string ModelKey(const LoopSettings& settings, std::string fallback, bool resident,
                     const RuntimeState& runtime);

/// As `LoopState::watched`.
bool IsWatched(const LoopSettings& settings);

}  // namespace clutil::detail
