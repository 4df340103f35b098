#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/experiment.hpp"

namespace clutil::detail {

/// Tests one variant of a launch against what is assumed of its arrays.
class Checker {
 public:
  Checker(const Launch& launch, const DeviceAssignment& assignment, const Target& target)
      : experiment_(launch, assignment, target), copies_(experiment_.copies()) {}

  const Experiment& experiment() const { return experiment_; }

  /// Returns the results of one undivided launch, unless they vary by themselves, so that they
  /// could not be compared. Throws an `Error` with a line for each wrong argument.
  std::optional<Snapshot> Run();

 private:
  void CheckChunk(size_t chunk);
  void CheckWrites(Range indices, const Snapshot& before, const Snapshot& after);
  void CheckReads(size_t chunk);
  void CheckReductionIsNotRead(size_t chunk, size_t index);
  void CheckOverwritten(size_t index, const Snapshot& undivided);
  void CheckSplit(size_t index, const Snapshot& undivided);
  Contents Join(size_t index, const std::vector<const Contents*>& parts) const;
  bool Repeats(const Snapshot& before, const Snapshot& after, Range indices);
  uint64_t Items() const;

  Experiment experiment_;
  const std::vector<GuardedCopy>& copies_;
  std::map<size_t, std::string> problems_;  // the first of each copy
  bool erratic_ = false;
  bool wild_ = false;  // it has written outside an array, and may go beyond the guard zone next
};

}  // namespace clutil::detail
