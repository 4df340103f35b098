#pragma once

#include <optional>
#include <vector>

#include "clutil/report.hpp"
#include "launch/configs.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// Carries each device's `Tuning` from the model to its tuner, and back.
class Tunings {
 public:
  Tunings(const Launch& launch, const RuntimeState& runtime) : launch_(launch), runtime_(runtime) {}

  /// As `Work::Recall`. Also sets each device's grain to suit its best configuration.
  void Recall(LoopState& loop, const LoopModel* prior, bool repeatable);
  bool OnTrial(size_t device) const { return entries_[device].tuning.trial.has_value(); }
  /// A backup runs the best configuration, and tries no other.
  Tuner MakeTuner(size_t device, bool backup) const;
  /// Takes what a device's tuner has found, and names that in its report.
  void Collect(size_t device, const Tuner& tuner, DeviceReport& report);
  /// As `Work::Learn`.
  void Learn(const LoopState& loop, std::optional<LoopModel>& model) const;

 private:
  struct Entry {
    Tuning tuning;
    const DeviceModel* prior = nullptr;
    bool tuned = false;  // in this loop, so that the model is to have `tuning`
    bool first_call = true;
    bool disturbed = false;
    bool starved = true;
  };

  const Launch& launch_;
  const RuntimeState& runtime_;
  const LoopModel* prior_ = nullptr;
  std::vector<Entry> entries_;
  size_t usable_ = 0;
};

}  // namespace clutil::detail
