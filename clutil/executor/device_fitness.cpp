#include "executor/device_fitness.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {

void DeviceFitness::Choose(LoopState& loop, std::span<DeviceReport> reports) {
  best_ = Fitness::kUnfit;
  for (size_t i = 0; i < devices_.size(); ++i) {
    std::string& left_out = reports[i].left_out;
    devices_[i].fitness = left_out.empty() ? Examine(i, left_out) : Fitness::kUnfit;
    best_ = std::min(best_, devices_[i].fitness);
  }
  for (size_t i = 0; i < devices_.size(); ++i) {
    loop.devices[i].usable = best_ != Fitness::kUnfit && devices_[i].fitness == best_;
    if (loop.devices[i].usable) reports[i].left_out.clear();
  }
}

DeviceFitness::Fitness DeviceFitness::Examine(size_t device, std::string& ailment) {
  Record& record = devices_[device];
  Health& health = runtime_.resources[device]->health();
  record.stuck = health.Stuck();
  if (record.drops > 0) {
    ailment = record.why_dropped;
    return record.stuck || barred(device) ? Fitness::kUnfit : Fitness::kFailing;
  }
  if (record.stuck) {
    ailment = "it has not finished a chunk that an earlier loop gave up";
    return Fitness::kStuck;
  }
  const std::string cause = health.WhyQuarantined();
  if (!cause.empty()) ailment = "it is quarantined, as it kept failing: " + cause;
  return cause.empty() ? Fitness::kWell : Fitness::kFailing;
}

std::vector<bool> DeviceFitness::LastResorts() const {
  std::vector<bool> failing;  // stays empty, and so allocates nothing, where all are well
  for (size_t i = 0; best_ == Fitness::kWell && i < devices_.size(); ++i) {
    if (devices_[i].fitness != Fitness::kFailing) continue;
    failing.resize(devices_.size());
    failing[i] = true;
  }
  return failing;
}

void DeviceFitness::NoteDrop(size_t device, std::string reason) {
  devices_[device].why_dropped = std::move(reason);
  ++devices_[device].drops;
}

}  // namespace clutil::detail
