#pragma once

#include <cstddef>
#include <string>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"
#include "scheduler/step.hpp"

namespace clutil::detail {

/// What earlier loops have left for this one. All that it points to outlives the loop.
struct Recollection {
  const LoopModel* prior = nullptr;
  Step* step = nullptr;        ///< Of its `Array`s, with this loop as the current one.
  bool other_scalars = false;  ///< Its scalar arguments are unlike those of the prior.
  bool ahead = false;  ///< It will wait only for the chunks whose results other devices need.
};

/// A policy that keeps a model. It is apart from `Policy` so that models stay out of the public
/// API.
class LearningPolicy : public Policy {
 public:
  /// Called before `Start`.
  virtual void Recall(const Recollection& recollection) = 0;
  /// The prior brought up to date.
  virtual LoopModel Learned(const LoopState& loop) const = 0;
  /// How many of the finished loop's next calls may as well have the same chunks.
  virtual size_t MostRepeats(const LoopState& loop) const = 0;
  /// Why a usable device got no work or was stopped early; empty if neither happened.
  virtual std::string WhyUnused(const LoopState& loop, size_t device) const = 0;
};

}  // namespace clutil::detail
