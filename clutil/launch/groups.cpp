#include "launch/groups.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// Fills the multiprocessors of every current GPU, and starts few enough groups for light kernels.
constexpr uint64_t kGpuGroup = 256;
// The widest lockstep unit of current GPUs; a group of this size wastes no lanes.
constexpr uint64_t kWavefront = 64;
// A CPU pays for each group. PoCL ran a light kernel 1.6 times as fast at 512 as at 64.
constexpr uint64_t kCpuGroup = 512;
// PoCL compiles for each group size, and anew from this many items on. Switching to large groups at
// the same point therefore costs no further compilation.
constexpr uint64_t kLargeCpuLaunch = 65536;
// Beside this many items, a second launch for the remainder is too short to matter on a GPU.
constexpr uint64_t kLargeGpuLaunch = uint64_t{1} << 20;
// With fewer groups for each compute unit, the last ones leave much of the device idle.
constexpr uint64_t kGroupsPerUnit = 4;
// With this many, dear items in a short loop are still spread over a CPU's cores.
constexpr uint64_t kGroupsToBalance = 8;
// Such a loop's groups differ by this factor, so that PoCL compiles for few sizes.
constexpr uint64_t kGroupStep = 8;

using Shape = std::array<uint32_t, 2>;
// On a CPU large groups save overhead, and small ones balance dear items. Square, tall or wide
// blocks keep in the cache what neighbours share.
constexpr Shape kCpuLines[] = {{4096, 1}, {64, 1}};
constexpr Shape kCpuBlocks[] = {{16, 16}, {4, 32}, {64, 4}, {32, 1}, {4096, 1}};
// On a GPU the best size depends on a kernel's registers, and the best shape on its reuse of data.
constexpr Shape kGpuLines[] = {{128, 1}, {512, 1}, {64, 1}, {1024, 1}};
constexpr Shape kGpuBlocks[] = {{32, 8}, {16, 16}, {64, 2}, {32, 32}};

uint64_t BestSize(const GroupLimits& limits) {
  return std::bit_floor(
      std::min({limits.cpu ? kCpuGroup : kGpuGroup, limits.size, limits.extent[0]}));
}

// Prefers whole wavefronts, which also keeps the number of distinct sizes small.
uint64_t BestDivisor(uint64_t count, uint64_t limit) {
  const uint64_t power = std::gcd(count, std::bit_floor(limit));
  if (power >= kWavefront) return power;
  uint64_t divisor = std::min(count, limit);
  while (count % divisor != 0) --divisor;
  return divisor;
}

// The group for the next launch of a one-dimensional range, which leaves `count % group` over.
uint64_t LineGroup(uint64_t count, uint64_t grain, const GroupLimits& limits) {
  const uint64_t best = BestSize(limits);
  if (limits.cpu) {
    if (count >= kLargeCpuLaunch) return best;
    return count >= grain ? std::min(grain, best) : 1;
  }
  if (count < kLargeGpuLaunch && count % kWavefront == 0) return std::gcd(count, best);
  return std::min(count, best);
}

// A loop in one launch is compiled once whatever its group, and needs no group that suits chunks.
uint64_t WholeLineGroup(uint64_t count, const GroupLimits& limits) {
  uint64_t group = BestSize(limits);
  while (group > 1 &&
         (count % group != 0 || count / group < limits.compute_units * kGroupsToBalance))
    group /= std::min(group, kGroupStep);
  return group;
}

// On a CPU only the rows are grouped, so that every chunk has the same group and one compilation.
void ChooseBlock(NdRange& launch, const GroupLimits& limits) {
  uint64_t room = BestSize(limits);
  for (uint32_t d = 0; d < (limits.cpu ? 1 : launch.dimensions); ++d) {
    launch.local[d] = BestDivisor(launch.global[d], std::min(room, limits.extent[d]));
    room /= launch.local[d];
  }
}

// What `limits.tuned` comes to in this loop; zeros if there is none, or the kernel cannot take it.
Extent TunedGroup(const Geometry& loop, const GroupLimits& limits) {
  Extent group{limits.tuned[0], loop.dimensions > 1 ? limits.tuned[1] : 1, 1};
  if (loop.has_group() || loop.uncut || loop.empty() || group[0] == 0 || group[1] == 0) return {};
  for (uint32_t d = 0; d < loop.dimensions; ++d) {
    if (d != loop.split()) group[d] = BestDivisor(loop.size[d], group[d]);
  }
  return limits.Allow(group) ? group : Extent{};
}

// The indices that give each compute unit enough such groups.
uint64_t IndicesFor(const Geometry& loop, const Extent& group, const GroupLimits& limits) {
  const uint64_t items = limits.compute_units * kGroupsPerUnit * group[0] * group[1] * group[2];
  return RoundUp(DivideRoundingUp(items, loop.items_per_index()), group[loop.split()]);
}

NdRange Slab(const Geometry& loop, uint64_t first, uint64_t count) {
  NdRange launch{loop.dimensions};
  for (uint32_t d = 0; d < loop.dimensions; ++d) {
    launch.offset[d] = loop.offset[d];
    launch.global[d] = loop.Padded(d);
  }
  launch.offset[loop.split()] = first;
  launch.global[loop.split()] = count;
  return launch;
}

}  // namespace

bool GroupLimits::Allow(const Extent& group) const {
  return SaturatedProduct(SaturatedProduct(group[0], group[1]), group[2]) <= size &&
         std::ranges::equal(group, extent, std::less_equal{});
}

Extent CommonGroup(const Geometry& loop, const GroupLimits& limits, uint64_t grain) {
  const uint64_t width = loop.dimensions == 1 ? std::gcd(loop.size[0], grain) : loop.size[0];
  return {BestDivisor(std::max<uint64_t>(width, 1),
                      std::min({kGpuGroup, limits.size, limits.extent[0]})),
          1, 1};
}

uint64_t PreferredGrain(const Geometry& loop, const GroupLimits& limits) {
  if (const uint64_t tuned = TunedGroup(loop, limits)[loop.split()])
    return std::max(loop.grain, tuned);
  if (loop.has_group() || loop.dimensions > 1) return loop.grain;
  return std::max(loop.grain, BestSize(limits));
}

Launches CoverRange(const Geometry& loop, Range indices, const GroupLimits& limits) {
  Launches launches;
  const auto take = [&](uint64_t count, const Extent& group) {
    NdRange& launch = launches.emplace_back(Slab(loop, indices.begin, count));
    std::ranges::copy(group, launch.local.begin());
    indices.begin += count;
  };
  const Extent tuned = TunedGroup(loop, limits);
  if (tuned[0] != 0 && indices.size() >= IndicesFor(loop, tuned, limits)) {
    take(RoundDown(indices.size(), tuned[loop.split()]), tuned);
  }
  while (!indices.empty()) {
    if (loop.has_group()) {
      take(RoundUp(indices.size(), loop.group[loop.split()]), loop.group);
    } else if (loop.dimensions == 1) {
      uint64_t group = LineGroup(indices.size(), loop.grain, limits);
      if (limits.cpu && indices == loop.indices())
        group = std::max(group, WholeLineGroup(indices.size(), limits));
      take(RoundDown(indices.size(), group), {group, 1, 1});
    } else {
      // Only a ragged end gets groups of an odd width.
      const uint64_t even = loop.split() == 0 ? RoundDown(indices.size(), kWavefront) : 0;
      take(even > 0 ? even : indices.size(), {1, 1, 1});
      ChooseBlock(launches.back(), limits);
    }
  }
  return launches;
}

std::vector<Shape> GroupsToTry(const Geometry& loop, GroupLimits limits) {
  if (loop.has_group()) return {};
  const bool line = loop.dimensions == 1;
  const std::span<const Shape> cpu = line ? std::span<const Shape>(kCpuLines) : kCpuBlocks;
  limits.tuned = {};
  const std::array<size_t, 3> usual = CoverRange(loop, loop.indices(), limits).front().local;
  std::vector<Extent> seen{{}, {usual[0], usual[1], usual[2]}};
  std::vector<Shape> shapes{{}};
  for (const Shape& shape : limits.cpu ? cpu : line ? kGpuLines : kGpuBlocks) {
    limits.tuned = shape;
    const Extent group = TunedGroup(loop, limits);
    if (std::ranges::count(seen, group) > 0 ||
        IndicesFor(loop, group, limits) > loop.indices().size())
      continue;
    seen.push_back(group);
    shapes.push_back(shape);
  }
  return shapes;
}

uint64_t FillingIndices(const Geometry& loop, const GroupLimits& limits) {
  const Extent tuned = TunedGroup(loop, limits);
  const Extent group = loop.has_group() ? loop.group
                       : tuned[0] != 0  ? tuned
                                        : Extent{BestSize(limits), 1, 1};
  // A smaller launch on a CPU has other groups than the loop as a whole, and is compiled apart.
  const bool large =
      limits.cpu && loop.dimensions == 1 && !loop.has_group() && loop.size[0] >= kLargeCpuLaunch;
  return std::max(IndicesFor(loop, group, limits), large ? kLargeCpuLaunch : 1);
}

}  // namespace clutil::detail
