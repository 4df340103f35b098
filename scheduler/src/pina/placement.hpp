#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/pina/cells.hpp"
#include "scheduler/src/pina/plan.hpp"

namespace clutil::detail {

/// What matters in choosing where a device works next. Sizes are in indices.
struct Seeker {
  size_t device = 0;
  double width = 0;            ///< Its own.
  double widest = 0;           ///< A shorter region would starve some device that matters.
  std::optional<uint64_t> at;  ///< Where its last chunk ended.
  bool measuring = false;      ///< It needs to stay there, to compare chunks of equal cost.
  double curiosity = 0;        ///< How much it should look ahead, from 0 to 1.
  Seconds slack{};             ///< From when it is free until the common finish.
};

/// The best place for the device's next chunk, from its first index to the end of its free region.
/// Some work must be free.
Range ChoosePlace(const LoopState& loop, const Grid& grid, const Plan& plan, const Seeker& seeker);

}  // namespace clutil::detail
