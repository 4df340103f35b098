#pragma once

#include <boost/container/small_vector.hpp>
#include <span>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// Compares a call's scalar arguments with those for which its model holds, and keeps that record.
class ScalarWatch {
 public:
  explicit ScalarWatch(std::span<const Argument> arguments);

  bool AreFamiliarTo(const LoopModel& model) const { return AreFamiliar(orders(), model.scalars); }
  /// Returns whether there is a prior, and it is for other scalars.
  bool Recall(const LoopState& loop, const LoopModel* prior);
  /// Takes the times of the finished loop.
  void Collect(const Report& report);
  void Learn(LoopModel& model) const { NoteScalars(orders(), other_cost_, model.scalars); }

 private:
  std::span<const int> orders() const { return {orders_.data(), orders_.size()}; }

  boost::container::small_vector<int, 16> orders_;  // of magnitude
  std::vector<const DeviceModel*> priors_;
  bool other_cost_ = false;
};

}  // namespace clutil::detail
