#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "memory/device_set.hpp"

namespace clutil::detail {

/// Which devices start a loop, going by their health and by what they did before it started over.
class DeviceFitness {
 public:
  DeviceFitness(const DeviceSet& runtime, size_t devices) : runtime_(runtime), devices_(devices) {}

  /// Makes the fittest usable, of those that their reports do not leave out already, and gives the
  /// others their reasons. Where none is well, there is nothing to lose by trying the rest.
  void Choose(LoopState& loop, std::span<DeviceReport> reports);
  /// As `LoopRules::last_resorts`, after `Choose`.
  std::vector<bool> LastResorts() const;
  /// The loop is about to start over, having dropped the device.
  void NoteDrop(size_t device, std::string reason);
  /// It has finished all that was given up.
  void NoteAnswer(size_t device) { devices_[device].stuck = false; }

  /// Whether commands that were given up before `Choose` may still be writing to its `Array`s.
  bool stuck(size_t device) const { return devices_[device].stuck; }
  /// Whether it has caused so many new starts that it is left out of the rest.
  bool barred(size_t device) const { return devices_[device].drops >= kMostFailuresInARow; }

 private:
  enum class Fitness : uint8_t { kWell, kFailing, kStuck, kUnfit };

  struct Record {
    Fitness fitness = Fitness::kUnfit;
    bool stuck = false;
    int drops = 0;
    std::string why_dropped;
  };

  Fitness Examine(size_t device, std::string& ailment);

  const DeviceSet& runtime_;
  std::vector<Record> devices_;
  Fitness best_ = Fitness::kUnfit;
};

}  // namespace clutil::detail
