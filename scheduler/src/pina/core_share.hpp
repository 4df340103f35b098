#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// A busy CPU device takes the cores that feed other devices their data. This tries the CPU on
/// fewer and fewer of its cores for as long as the machine as a whole gains by it.
class CoreShare {
 public:
  explicit CoreShare(std::span<const DeviceModel* const> priors);

  /// Times a chunk's transfers. Returns whether there is reason to `Reconsider`.
  bool Observe(const LoopState& loop, const ChunkRecord& chunk);
  /// `kernels` has each device's time for one item on all its cores, or 0 if it takes no part.
  void Reconsider(const LoopState& loop, std::span<const Seconds> kernels);

  /// Drops all timings up to `now`.
  void Forget(Seconds now);

  /// One of `kCoreShares`.
  double share() const { return kCoreShares[step_]; }
  void Store(size_t device, DeviceModel& model) const {
    model.transfer_beside_cpu = links_[device].transfer;
  }

 private:
  struct Link {
    std::array<Seconds, kCoreShares.size()> transfer{};  ///< As in `DeviceModel`.
    Seconds busy{};                                      ///< This and the rest: not yet counted.
    double items = 0;
    int chunks = 0;
  };

  size_t BestStep(const LoopState& loop, std::span<const Seconds> kernels) const;

  std::vector<Link> links_;
  size_t step_ = 0;
  Seconds changed_{};  ///< When the share last did.
  Seconds since_{};    ///< From when the CPU has really been working with the present share.
};

}  // namespace clutil::detail
