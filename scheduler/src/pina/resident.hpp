#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "scheduler/src/learning_policy.hpp"
#include "scheduler/src/pina/shares.hpp"

namespace clutil::detail {

/// PINA for a loop whose data stays on the devices. Such a loop is run again and again, so it is
/// balanced from one run to the next: each device keeps one unbroken share, and only halos move.
/// The shares change once the time lost by keeping them has reached the cost of moving the data.
/// The batches of a stream are balanced in the same way.
class ResidentPina final : public LearningPolicy {
 public:
  void Recall(const LoopModel& prior) override { prior_ = &prior; }
  void Start(const LoopState& loop) override;
  Decision Next(const LoopState& loop, size_t device) override;
  void Observe(const LoopState& loop, const ChunkRecord& chunk) override;
  LoopModel Learned(const LoopState& loop) const override;
  std::string WhyUnused(const LoopState& loop, size_t device) const override;

 private:
  /// A device's chunks of its share, taken together.
  struct Tally {
    uint64_t indices = 0;
    uint64_t at_home = 0;
    Seconds kernel{};
    Seconds upload{};
    Seconds download{};
    Seconds assigned = Seconds::max();
    Seconds finished{};
  };

  bool NeedsSample(const LoopState& loop) const;
  void StartSample(const LoopState& loop);
  LoopState Sampled(const LoopState& loop) const;
  void EndSample(const LoopState& loop);
  void Divide(const LoopState& loop);
  bool Orphaned(const LoopState& loop) const;
  uint64_t ChunkSize(const LoopState& loop, size_t device, uint64_t left) const;
  static void Learn(const LoopState& loop, const Tally& tally, DeviceModel& model);

  const LoopModel* prior_ = nullptr;
  LoopModel model_;
  std::unique_ptr<LearningPolicy> sampler_;  ///< While `sample_` is being run.
  Range sample_;
  uint64_t sampled_ = 0;
  Shares shares_;
  std::vector<Tally> tallies_;
};

}  // namespace clutil::detail
