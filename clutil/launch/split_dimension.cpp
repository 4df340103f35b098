#include "launch/split_dimension.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

// Splits are compared by what one of so many equal shares moves. Another dimension must have enough
// grains for each to be cut finely.
constexpr uint64_t kShares = 4;

bool CountsIndices(const Argument& argument) {
  using Promise = ArrayArgument::Pattern;
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return array != nullptr && array->pattern != Promise::kNone &&
         array->pattern != Promise::kWhole && array->pattern != Promise::kScattered;
}

// The parts of an `Array` stay where other kernels, cut across the last dimension, want them.
bool TiesSplit(const Argument& argument) {
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return CountsIndices(argument) || (array != nullptr && array->resident != nullptr);
}

uint64_t BytesOfAShare(const DataPlan& plan, Range loop) {
  if (!plan.why_one_device.empty()) return UINT64_MAX;
  const Range share = Front({loop.begin + loop.size() / 2, loop.end}, loop.size() / kShares + 1);
  uint64_t bytes = 0;
  for (const ArrayPlan& array : plan.arrays) {
    const auto moved = [&](const AccessPatterns& patterns) {
      return array.sharing == Sharing::kSliced ? Count(BytesOf(patterns, share))
                                               : HullOf(patterns, loop).size();
    };
    bytes += moved(array.footprint.reads) + moved(array.footprint.writes);
  }
  return bytes;
}

}  // namespace

void DropUnitDimensions(LoopSettings& loop, const LogicalKernel& kernel,
                        std::span<const Argument> arguments) {
  for (uint32_t d = loop.dimensions - 1; d > 0 && loop.size[d] == 1 && loop.offset[d] == 0; --d) {
    const auto needs_it = [&](const KernelVariant& variant) {
      return !variant.compiled || variant.tile[d] != 1 ||
             (variant.group && (*variant.group)[d] != 1);
    };
    if ((loop.group && (*loop.group)[d] != 1) || loop.stop.stop_possible() ||
        std::ranges::any_of(kernel.variants(), needs_it) ||
        std::ranges::any_of(arguments, CountsIndices)) {
      return;
    }
    --loop.dimensions;
    ++loop.dropped;
  }
}

std::optional<uint32_t> BetterSplit(
    const PlanRequest& request, const DataPlan& plan,
    const std::function<KernelFootprint(const Geometry&)>& footprint_of) {
  const auto sliced = [](const ArrayPlan& array) { return array.sharing == Sharing::kSliced; };
  // Another split may need another build, which would have other program-scope variables.
  if (request.has_host || !plan.found.program_state.empty() ||
      std::ranges::any_of(request.arguments, TiesSplit) ||
      std::ranges::all_of(plan.arrays, sliced)) {
    return std::nullopt;
  }
  // Rows are the cheapest to move and to launch, so another way must save at least half.
  uint64_t least = BytesOfAShare(plan, request.loop.indices()) / 2;
  std::optional<uint32_t> best;
  for (uint32_t d = 0; d < request.loop.last(); ++d) {
    const Geometry other = request.loop.SplitAcross(d);
    if (other.indices().size() / other.grain < kShares * kShares) continue;
    const PlanRequest across{request.kernel,     other, request.arguments,
                             request.has_opencl, false, request.strided};
    const uint64_t bytes = BytesOfAShare(PlanData(across, footprint_of(other)), other.indices());
    if (bytes >= least) continue;
    least = bytes;
    best = d;
  }
  return best;
}

}  // namespace clutil::detail
