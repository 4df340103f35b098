#include "scheduler/stream/stage_planner.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

// On each device. The first may include the driver's compiling, and does not count after that.
constexpr size_t kTrials = 2;
// What is left of the earlier chunks' weight after each new one.
constexpr double kMemory = 0.8;
// Stages move only for a gain that is clear of the noise.
constexpr double kWorthMoving = 0.97;
// A device with less time to spare would hold the bottleneck up for more than it adds.
constexpr double kLeastSpare = 0.1;
// Plans are renewed after an eighth more batches, and at least this often.
constexpr uint64_t kLongestPause = 32;

}  // namespace

StagePlanner::StagePlanner(const std::vector<bool>& stateful, size_t devices)
    : records_(stateful.size(), std::vector<Record>(devices)) {
  for (const bool keeps_state : stateful) {
    stages_.push_back({keeps_state, std::vector<std::optional<EngineTimes>>(devices)});
    trials_.push_back(devices > 1 ? kTrials * devices : 0);
  }
  staging_ = PlaceStages(stages_);
}

std::optional<Seconds> StagePlanner::NextPeriod() {
  const auto measured = [](const std::vector<Record>& records) {
    return std::ranges::any_of(records, [](const Record& record) { return record.chunks > 0; });
  };
  if (std::ranges::max(trials_) > 0 || !std::ranges::all_of(records_, measured)) return {};
  if (batches_++ >= next_renewal_) {
    Renew();
    next_renewal_ = batches_ + std::min(batches_ / 8, kLongestPause);
  }
  return staging_.period;
}

std::optional<size_t> StagePlanner::NextDevice(size_t stage) {
  if (trials_[stage] > 0) return (stage + --trials_[stage]) % staging_.spare.size();
  if (stages_[stage].stateful && !staging_.devices[stage]) Renew();
  return staging_.devices[stage];
}

std::vector<double> StagePlanner::Spare() const {
  std::vector<double> spare = staging_.spare;
  const double least = std::min(kLeastSpare, std::ranges::max(spare));
  std::ranges::replace_if(
      spare, [&](double own) { return own < least; }, 0);
  return spare;
}

void StagePlanner::Observe(size_t stage, const ChunkRecord& chunk, double items) {
  Record& record = records_[stage][chunk.device];
  const double kept = record.chunks++ > 1 ? kMemory : 0;
  const EngineTimes& old = record.times;
  record.times = {kept * old.upload + chunk.upload.busy, kept * old.kernel + chunk.kernel.busy,
                  kept * old.download + chunk.download.busy};
  record.items = kept * record.items + items;
  stages_[stage].devices[chunk.device] = {old.upload / record.items, old.kernel / record.items,
                                          old.download / record.items};
}

void StagePlanner::Missed(size_t stage, size_t device) {
  stages_[stage].devices[device].reset();
  if (staging_.devices[stage] == device) staging_.devices[stage].reset();
}

void StagePlanner::Renew() {
  Staging best = PlaceStages(stages_);
  std::vector<std::optional<size_t>> devices = staging_.devices;
  for (size_t stage = 0; stage < devices.size(); ++stage) {
    if (!devices[stage]) devices[stage] = best.devices[stage];
  }
  Staging same = Evaluate(stages_, std::move(devices));
  staging_ = std::move(best.period < kWorthMoving * same.period ? best : same);
}

}  // namespace clutil::detail
