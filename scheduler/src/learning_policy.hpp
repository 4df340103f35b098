#pragma once

#include <cstddef>
#include <string>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/src/model.hpp"

namespace clutil::detail {

/// A policy that keeps a model. It is apart from `Policy` so that models stay out of the public
/// API.
class LearningPolicy : public Policy {
 public:
  /// Called before `Start` if there is a prior, which outlives the policy.
  virtual void Recall(const LoopModel& prior) = 0;
  /// The prior brought up to date.
  virtual LoopModel Learned(const LoopState& loop) const = 0;
  /// Why a usable device got no work or was stopped early; empty if neither happened.
  virtual std::string WhyUnused(const LoopState& loop, size_t device) const = 0;
};

}  // namespace clutil::detail
