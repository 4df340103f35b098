#include "clutil/src/launch/groups.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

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

// On a CPU only the rows are grouped, so that every chunk has the same group and one compilation.
void ChooseBlock(NdRange& launch, const GroupLimits& limits) {
  uint64_t room = BestSize(limits);
  for (uint32_t d = 0; d < (limits.cpu ? 1 : launch.dimensions); ++d) {
    launch.local[d] = BestDivisor(launch.global[d], std::min(room, limits.extent[d]));
    room /= launch.local[d];
  }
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
  if (loop.has_group() || loop.dimensions > 1) return loop.grain;
  return std::max(loop.grain, BestSize(limits));
}

boost::container::static_vector<NdRange, 3> CoverRange(const Geometry& loop, Range indices,
                                                       const GroupLimits& limits) {
  boost::container::static_vector<NdRange, 3> launches;
  if (loop.dimensions == 1 && !loop.has_group()) {
    while (!indices.empty()) {
      const uint64_t group = LineGroup(indices.size(), loop.grain, limits);
      const uint64_t count = RoundDown(indices.size(), group);
      launches.push_back({1, {indices.begin, 0, 0}, {count, 1, 1}, {group, 1, 1}});
      indices.begin += count;
    }
    return launches;
  }
  NdRange& launch = launches.emplace_back(NdRange{loop.dimensions});
  for (uint32_t d = 0; d < loop.split(); ++d) launch.global[d] = loop.Padded(d);
  launch.offset[loop.split()] = indices.begin;
  launch.global[loop.split()] = indices.size();
  if (loop.has_group()) {
    launch.global[loop.split()] = RoundUp(indices.size(), loop.group[loop.split()]);
    std::ranges::copy(loop.group, launch.local.begin());
  } else {
    ChooseBlock(launch, limits);
  }
  return launches;
}

}  // namespace clutil::detail
