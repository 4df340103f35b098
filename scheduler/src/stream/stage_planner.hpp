#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/stream/staging.hpp"

namespace clutil::detail {

/// Learns what a stream's stages cost from their chunks, and says where they are to run.
class StagePlanner {
 public:
  StagePlanner(const std::vector<bool>& stateful, size_t devices);

  /// Called for each batch. The time for one item, or nothing while stages are being tried.
  std::optional<Seconds> NextPeriod();
  /// Where a stage runs its next batch; nothing if that is shared. Each is first tried everywhere.
  std::optional<size_t> NextDevice(size_t stage);
  /// For the stateless stages: as in `Staging`, but 0 for a device that is best left alone.
  std::vector<double> Spare() const;

  /// The chunk stood for so many items of the stream's input.
  void Observe(size_t stage, const ChunkRecord& chunk, double items);
  /// The device did not run a batch of that stage which it was meant to.
  void Missed(size_t stage, size_t device);

 private:
  struct Record {
    EngineTimes times;
    double items = 0;
    uint64_t chunks = 0;
  };

  void Renew();

  std::vector<StageCosts> stages_;
  std::vector<std::vector<Record>> records_;  // by stage and device
  std::vector<size_t> trials_;                // that each stage has left
  Staging staging_;
  uint64_t batches_ = 0;
  uint64_t next_renewal_ = 0;
};

}  // namespace clutil::detail
