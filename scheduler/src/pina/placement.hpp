#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/plan.hpp"

namespace clutil::detail {

/// What matters in choosing where a device works next. Sizes are in indices.
struct PlaceRequest {
  size_t device = 0;
  double width = 0;            ///< Its own.
  double widest = 0;           ///< A shorter region would starve some device.
  std::optional<uint64_t> at;  ///< Where its last chunk ended.
  bool measuring = false;      ///< It needs to stay there, to compare chunks of equal cost.
  bool looks_ahead = false;    ///< It should seek places that no device has been near.
  Seconds slack{};             ///< From when it is free until the common finish.
};

/// The best place for the device's next chunk, from its first index to the end of its free region.
/// Some work must be free.
Range ChoosePlace(const LoopState& loop, const Grid& grid, const Plan& plan,
                  const PlaceRequest& request);

}  // namespace clutil::detail
