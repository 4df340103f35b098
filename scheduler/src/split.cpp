#include "scheduler/split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "scheduler/rounding.hpp"

namespace clutil::detail {

Range WidenToGrain(const LoopState& loop, Range range) {
  const auto past_grain = [&](uint64_t index) { return (index - loop.range.begin) % loop.grain; };
  const uint64_t padding = (loop.grain - past_grain(range.end)) % loop.grain;
  return {range.begin - past_grain(range.begin),
          range.end + std::min(padding, loop.range.end - range.end)};
}

std::vector<Range> SplitInProportion(const LoopState& loop, std::vector<double> weights,
                                     uint64_t grain) {
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;  // So that their sum is finite.
  std::partial_sum(weights.begin(), weights.end(), weights.begin());

  const uint64_t grains = DivideRoundingUp(loop.range.size(), grain);
  std::vector<Range> shares;
  uint64_t begin = loop.range.begin;
  for (const double sum : weights) {
    const double exact = static_cast<double>(grains) * (sum / weights.back());
    const uint64_t cut = Truncate(std::round(exact), grains);
    const uint64_t end = cut == grains ? loop.range.end : loop.range.begin + cut * grain;
    shares.push_back({std::exchange(begin, end), end});
  }
  return shares;
}

}  // namespace clutil::detail
