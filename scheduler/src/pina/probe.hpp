#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "clutil/scheduler/policy.hpp"

namespace clutil::detail {

/// Times some devices before a loop's shares are planned, by growing chunks. Each works within its
/// home, or else where its share is likely to be, so that little data moves twice.
class Probe {
 public:
  /// What a device's last chunk took for each work-item; zeros if it had none.
  struct Timing {
    Seconds kernel{};
    Seconds upload{};  ///< Only if the data was not at home.
    Seconds total{};   ///< The kernel's time for all of the chunk.
  };

  /// `wanted` says, by device, which to time.
  Probe(const LoopState& loop, const std::vector<bool>& wanted);

  /// Empty if the device has a chunk, or needs no more.
  Range Next(const LoopState& loop, size_t device) const;
  void Observe(const LoopState& loop, const ChunkRecord& chunk);
  /// No chunk is running or due. Not all need have been observed: a backup may have run some.
  bool Over(const LoopState& loop) const;

  /// Whether the device needs no further chunk.
  bool Timed(size_t device) const { return devices_[device].size == 0; }
  /// All that it has observed.
  const std::vector<ChunkRecord>& chunks() const { return chunks_; }
  const Timing& timing(size_t device) const { return devices_[device].timing; }

 private:
  struct Device {
    Range area;              // that its chunks may take
    bool backwards = false;  // they begin at its end
    uint64_t size = 0;       // of the next one; 0 if there is none
    int compiles = 0;        // chunks that were set aside
    Timing timing{};
  };

  std::vector<Device> devices_;
  std::vector<ChunkRecord> chunks_;
};

}  // namespace clutil::detail
