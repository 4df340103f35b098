#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"
#include "scheduler/scalars.hpp"
#include "scheduler/tuning.hpp"

namespace clutil::detail {

/// Cost is kept for this many equal cells of a loop: enough to place a change of cost within 1% of
/// the loop, few enough to plan over in microseconds. Stored models depend on it.
inline constexpr size_t kCells = 64;

/// The shares of its cores that a CPU may be given, in the order in which they are tried. Stored
/// models depend on it.
inline constexpr std::array kCoreShares{1.0, 0.75, 0.5, 0.0};

/// A model forgets absent devices beyond this many, more than any one machine has.
inline constexpr size_t kMostModelDevices = 128;

/// What loops have shown about one device. Times and widths are by work-item, not by index.
struct DeviceModel {
  std::string name;  ///< As in `DeviceState`; equal devices are told apart by their order.
  Seconds kernel{};  ///< For one item of mean cost on the full device; 0 if never measured.
  Seconds upload{};
  Seconds download{};
  Seconds moving{};  ///< In a resident loop, to bring one item's data over its link.
  /// In such a loop, what its transfers take although its share stays. It is not stored.
  Seconds halo{};
  /// Each cell's cost relative to `kernel`, or 0 where not measured. Empty if none was.
  std::vector<float> shape;
  double width = 0;            ///< A launch of fewer items most likely takes as long as this many.
  double most_width = 0;       ///< No launch takes longer than this many items, or its own, would.
  bool width_settled = false;  ///< Larger launches than `most_width` were seen to be no faster.
  Seconds latency{};           ///< What a chunk takes on the idle device beyond its stages.
  Seconds setup{};             ///< Once for each loop.
  /// How much longer loops may run with it held back; if negative, it is due to be tried again.
  Seconds retry_in{};
  bool retried = false;  ///< It has been, since it was last in full use.
  bool doubted = false;  ///< Its last timing was set aside as a one-off; the next is not.
  /// The slower of `upload` and `download` under each of `kCoreShares`; 0 if not tried.
  std::array<Seconds, kCoreShares.size()> transfer_beside_cpu{};
  Tuning tuning{};  ///< Kept by the executor, under any policy.

  bool measured() const { return kernel > Seconds::zero(); }
  friend bool operator==(const DeviceModel&, const DeviceModel&) = default;
};

/// What one way of splitting a loop has lately taken beyond the devices' own times: hand-offs, an
/// uneven end, and devices in each other's way.
struct SplitCost {
  std::array<Seconds, 5> recent{};  ///< Oldest first; 0 where there was no run.
  Seconds rested{};                 ///< The time of the loops that have since run in other ways.

  /// The median. So a way is tried three times, and one late thread counts for nothing.
  Seconds typical() const {
    auto sorted = recent;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
  void Add(Seconds cost) {
    std::shift_left(recent.begin(), recent.end(), 1);
    recent.back() = std::max(cost, Seconds{});
    rested = {};
  }

  friend bool operator==(const SplitCost&, const SplitCost&) = default;
};

/// Caches and fixed costs make loops of another size class behave differently.
inline int SizeClass(uint64_t items) { return static_cast<int>(std::bit_width(items)); }

/// What runs of one loop have shown. It serves for any size, but best for its own class.
struct LoopModel {
  std::vector<DeviceModel> devices;
  /// The time that runs of a resident loop have lost by keeping their split. It is not stored, as
  /// the split is not.
  Seconds regret{};
  std::string loop{};                 ///< Its name in reports, for people who list the cache.
  int size_class = 0;                 ///< Of the last run.
  SplitCost sharing{};                ///< In one share for each device.
  SplitCost balancing{};              ///< Chunk by chunk.
  std::vector<Magnitudes> scalars{};  ///< Kept by the executor.
  /// The last run of a resident loop went as planned, and gave no reason to move. It is not stored.
  bool settled = false;

  friend bool operator==(const LoopModel&, const LoopModel&) = default;
};

}  // namespace clutil::detail
