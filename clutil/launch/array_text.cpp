#include "launch/array_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "footprint/interval.hpp"
#include "report/readable.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

bool IsAnywhere(const AccessPatterns& patterns) {
  return std::ranges::any_of(patterns, std::mem_fn(&AccessPattern::anywhere));
}

// As a position in the middle of the loop has it, since edges differ.
std::string BoundedText(const AccessPatterns& patterns, Range loop) {
  const Range all = HullOf(patterns, loop);
  uint64_t unit = 1;
  for (const AccessPattern& pattern : patterns) {
    const auto period = static_cast<uint64_t>(pattern.staircase.period);
    unit = std::max(unit, SaturatedProduct(pattern.unit, pattern.stride == 0 ? period : 1));
  }
  if (loop.size() / 3 < unit) return fmt::format("{} in all", BytesText(all.size()));
  const uint64_t middle = loop.begin + RoundDown(loop.size() / 2, unit);
  const Range indices{middle, middle + unit};
  const Range here = HullOf(patterns, indices);
  const Range before = HullOf(patterns, {middle - unit, middle});
  if (here.empty() || before.empty()) return fmt::format("{} in all", BytesText(all.size()));
  if (here == before) return fmt::format("the same {} for every index", BytesText(here.size()));

  const std::string each =
      unit == 1 ? "each index" : fmt::format("each {} indices", CountText(unit));
  if (const StridedSet set = patterns.front().SetOf(indices);
      patterns.size() == 1 && set.pitch != 0) {
    return fmt::format("{} runs of {}, {} apart, for {}",
                       CountText(DivideRoundingUp(here.size(), set.pitch)), BytesText(set.run),
                       BytesText(set.pitch), each);
  }
  if (const RangeSet parts = BytesOf(patterns, indices);
      parts.size() > 1 && 2 * here.size() >= all.size())
    return fmt::format("{} in {} parts for {}", BytesText(Count(parts)), CountText(parts.size()),
                       each);
  const uint64_t step = std::max(here.begin, before.begin) - std::min(here.begin, before.begin);
  if (here.size() <= step || step == 0)
    return fmt::format("{} for {}", BytesText(here.size()), each);
  return fmt::format("{} for {}, and {} around a chunk", BytesText(step), each,
                     BytesText(here.size() - step));
}

std::string ExtentText(const AccessPatterns& patterns, bool mapped, const std::string& why_anywhere,
                       Range loop) {
  if (IsAnywhere(patterns)) return fmt::format("anywhere ({})", why_anywhere);
  if (patterns.empty()) return mapped ? "what Mapped gives" : "";
  return BoundedText(patterns, loop) + (mapped ? ", and what Mapped gives" : "");
}

std::string Remedy(const std::string& name, const ArrayPlan& array, Confinement confinement) {
  const ArrayFootprint& footprint = array.footprint;
  if (confinement == Confinement::kSynchronised && !array.scratch)
    return fmt::format(
        "if work-items only combine values in it, Reduce({}, op, identity) lets all devices work",
        name);
  if (confinement == Confinement::kOverlappingWrites) {
    return fmt::format(
        "if no two work-groups touch the same element, .Scattered() lets all devices work{}",
        IsAnywhere(footprint.writes) ? ", and .PerIndex, .PerGroup or .Mapped says which they do"
                                     : "");
  }
  if (confinement == Confinement::kNone && IsAnywhere(footprint.reads))
    return "with .Halo, .PerIndex, .PerGroup or .Mapped, a device would get only its part";
  return {};
}

}  // namespace

std::string NameOfArray(const Signature& kernel, const ArrayPlan& array) {
  std::string name;
  for (const size_t i : array.parameters)
    name += (name.empty() ? "" : " = ") + kernel.parameters[i].name;
  return name;
}

std::string AccessText(const std::string& name, const ArrayPlan& array, Confinement confinement,
                       const Geometry& loop) {
  const ArrayFootprint& footprint = array.footprint;
  const std::string reads = ExtentText(footprint.reads, !array.mapped_reads.empty(),
                                       footprint.why_reads_anywhere, loop.indices());
  const std::string writes = ExtentText(footprint.writes, !array.mapped_writes.empty(),
                                        footprint.why_writes_anywhere, loop.indices());
  if (reads.empty() && writes.empty()) return "not used";
  if (array.reduction) {
    return Printable(fmt::format("is reduced: each device updates a copy of {} by atomics ({})",
                                 BytesText(HullOf(footprint.writes, loop.indices()).size()),
                                 footprint.possible_write));
  }
  std::vector<std::string> parts;
  if (reads == writes) {
    parts.push_back("reads and writes " + reads);
  } else {
    if (!reads.empty()) parts.push_back("reads " + reads);
    if (!writes.empty()) parts.push_back((array.overwritten ? "overwrites " : "writes ") + writes);
  }
  if (array.promised) parts.back() += ", as promised";
  if (array.scratch) parts.emplace_back("copied, as the kernel may write it");
  if (confinement != Confinement::kNone) parts.push_back(ConfinementText("it", array, confinement));
  if (std::string remedy = Remedy(name, array, confinement); !remedy.empty())
    parts.push_back(std::move(remedy));
  return Printable(fmt::to_string(fmt::join(parts, "; ")));
}

std::string ConfinementText(const std::string& name, const ArrayPlan& array,
                            Confinement confinement) {
  const ArrayFootprint& footprint = array.footprint;
  switch (confinement) {
    case Confinement::kNone:
      return {};
    case Confinement::kPromised:
      return fmt::format("{} is written as a Whole, so one device runs the loop", name);
    case Confinement::kSynchronised:
      return fmt::format(
          "{} is shared between work-groups ({}), so the loop is one launch on one device", name,
          footprint.synchronisation);
    case Confinement::kOverlappingWrites:
      return fmt::format(
          "{} is not written in separate parts by each chunk{}, so one device runs the loop", name,
          footprint.possible_write.empty() ? "" : " (" + footprint.possible_write + ')');
  }
  return {};
}

std::string OverrunText(const ArrayFootprint& footprint, uint64_t array_bytes,
                        uint64_t element_bytes) {
  const auto element =
      static_cast<int64_t>(footprint::FloorQuotient(footprint.overrun_byte, element_bytes));
  if (array_bytes == 0)
    return fmt::format("is null or empty, but {} uses it", footprint.certain_overrun);
  if (element < 0) {
    return fmt::format(
        "is used at element {}, before its start, by {}; guard the edge in the kernel", element,
        footprint.certain_overrun);
  }
  return fmt::format(
      "needs {} elements for this loop, by {}, but has {}; pass a longer array, or guard the "
      "edge in the kernel",
      static_cast<uint64_t>(element) + 1, footprint.certain_overrun, array_bytes / element_bytes);
}

}  // namespace clutil::detail
