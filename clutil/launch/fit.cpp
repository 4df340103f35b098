#include "launch/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

std::string WhyGroupUnfit(const Launch& launch, const Target& target, size_t position) {
  const DeviceInfo& device = launch.device(position).info();
  const Geometry& loop = target.layout->grid();
  const GroupLimits& limits = target.groups;
  if (loop.has_group() && !limits.Allow(loop.group)) {
    return fmt::format(
        "a work-group of {} is too large; choose a WorkGroup of at most {} "
        "work-items, within {}",
        fmt::join(std::span(loop.group).first(loop.dimensions), " x "), limits.size,
        fmt::join(limits.extent, " x "));
  }
  uint64_t local_bytes = target.layout->signature().local_bytes;
  for (const Argument& argument : launch.arguments()) {
    if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      local_bytes = SaturatedSum(local_bytes, SaturatedProduct(local->count, local->type.size));
    }
  }
  if (local_bytes > device.local_memory_bytes) {
    return fmt::format("the kernel needs {} bytes of local memory and it has {}", local_bytes,
                       device.local_memory_bytes);
  }
  const uint64_t id_limit = launch.limits(position).quirks.id_limit;
  for (uint32_t d = 0; d < loop.dimensions; ++d) {
    if (loop.offset[d] + loop.Padded(d) > id_limit)
      return fmt::format("it cannot count global ids beyond {}; use more dimensions", id_limit);
  }
  return {};
}

std::string WhyMemoryUnfit(const Launch& launch, const Target& target, size_t position) {
  const DeviceInfo& device = launch.device(position).info();
  const Range all = launch.loop().indices();
  const uint64_t grain = launch.loop().grain;
  const Range first = Front(all, grain);
  const Range last{all.begin + RoundDown(all.size() - 1, grain), all.end};
  uint64_t total = 0;
  const auto why = [&](size_t index, uint64_t bytes, std::string_view need) -> std::string {
    const Parameter& parameter = launch.signature().parameters[index];
    const uint64_t room =
        std::min(LargestBuffer(parameter, device), launch.limits(position).capacity - total);
    total += bytes;
    if (bytes <= room) return {};
    return fmt::format("{} needs {} bytes {}, and it has room for {}", parameter.name, bytes, need,
                       room);
  };
  for (const SlicedArray& array : launch.arrays()) {
    const char* need = array.whole()          ? "as any work-item may touch them"
                       : target.entry->sliced ? "for a single work-group"
                                              : "as it cannot run this kernel on a slice";
    const uint64_t bytes = std::max(BufferSpan(array, array.Span(first), target).size(),
                                    BufferSpan(array, array.Span(last), target).size());
    if (std::string reason = why(array.index(), bytes, need); !reason.empty()) return reason;
  }
  for (size_t i = 0; i < launch.arguments().size(); ++i) {
    const ReductionArgument* reduction = launch.reduction(i);
    if (reduction == nullptr) continue;
    if (std::string reason = why(i, reduction->bytes, "to Reduce"); !reason.empty()) return reason;
  }
  return {};
}

}  // namespace

std::string WhyUnfit(const Launch& launch, const Target& target, size_t device) {
  std::string reason = WhyGroupUnfit(launch, target, device);
  return reason.empty() && !launch.loop().empty() ? WhyMemoryUnfit(launch, target, device) : reason;
}

Range BufferSpan(const SlicedArray& array, Range slice, const Target& target) {
  if (!target.entry->sliced) return {0, array.extent().end};
  return slice.empty() ? Range{} : Range{RoundDown(slice.begin, kBufferAlignment), slice.end};
}

uint64_t LargestBuffer(const Parameter& parameter, const DeviceInfo& device) {
  return parameter.kind == Parameter::Kind::kConstant
             ? std::min(device.max_constant_bytes, device.max_buffer_bytes)
             : device.max_buffer_bytes;
}

}  // namespace clutil::detail
