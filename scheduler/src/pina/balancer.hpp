#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"
#include "scheduler/pina/cells.hpp"
#include "scheduler/pina/core_share.hpp"
#include "scheduler/pina/forecast.hpp"
#include "scheduler/pina/placement.hpp"
#include "scheduler/pina/plan.hpp"
#include "scheduler/pina/speed_estimator.hpp"

namespace clutil::detail {

/// PINA for a loop that is worth more than one chunk. For each chunk it decides when, where, how
/// much, and whether at all.
class Balancer {
 public:
  /// `priors` has an entry for each of the loop's devices.
  Balancer(const LoopState& loop, std::span<const DeviceModel* const> priors);

  Decision Next(const LoopState& loop, size_t device);
  void Observe(const LoopState& loop, const ChunkRecord& chunk);

  /// Brings a device's model up to date.
  void Store(const LoopState& loop, size_t device, DeviceModel& model) const;
  bool Ran(size_t device) const { return estimators_[device].chunks() > 0; }
  /// Whether it is a CPU that has been denied some or all of its cores.
  bool CutBack(size_t device) const {
    return estimators_[device].idled() || estimators_[device].core_share() < 1;
  }
  std::string WhyUnused(const LoopState& loop, size_t device) const;

 private:
  /// A device's smallest chunk against the time in which the others would finish without it.
  struct Refusal {
    Seconds chunk{};
    Seconds others{};
  };

  struct DeviceSchedule {
    Backlog backlog;
    Stages smallest;                 ///< Its smallest chunk on typical free work.
    std::optional<uint64_t> at;      ///< Where its last chunk ended.
    std::optional<Refusal> refusal;  ///< The first since it last took a chunk.
    Seconds resting_until{};         ///< After a refusal, when the question is worth asking again.
    bool scouting = false;           ///< Its last chunk may show that it should go elsewhere.
  };

  Seconds Due(const LoopState& loop, size_t device) const;
  Range FirstChunk(const LoopState& loop, size_t device) const;
  Decision Choose(const LoopState& loop, size_t device);
  Seconds EarliestStart(const LoopState& loop, size_t device) const;
  Seconds Slack(size_t device) const;
  bool MayHalve(size_t device) const;
  PlaceRequest RequestPlace(const LoopState& loop, size_t device) const;
  std::optional<Refusal> Refuse(const LoopState& loop, size_t device, Range place);
  Decision HandOut(const LoopState& loop, size_t device, Range range);
  bool Scouts(size_t device, Range range) const;
  bool HeldUp(const LoopState& loop, const ChunkRecord& chunk) const;
  bool Stale(const LoopState& loop, size_t device) const;
  void Renew(const LoopState& loop);
  void ShareCores(const LoopState& loop);
  void Replan(const LoopState& loop);
  void Requeue(const LoopState& loop, size_t device);
  Stages Predict(size_t device, Range range) const;

  Grid grid_;
  std::vector<SpeedEstimator> estimators_;
  std::vector<DeviceSchedule> schedules_;
  std::vector<Availability> availability_;
  Plan plan_;
  CoreShare cores_;
  Seconds finish_{};        ///< The latest estimate of the common finish.
  double widest_ = 0;       ///< The largest width, in indices.
  double news_ = 0;         ///< What has been learned since the plan; at 1 it is due again.
  uint64_t remaining_ = 0;  ///< As the plan has it; a difference means work was put back.
};

}  // namespace clutil::detail
