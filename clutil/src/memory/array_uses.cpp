#include "clutil/src/memory/array_uses.hpp"

#include <algorithm>
#include <utility>

#include "clutil/src/launch/type_check.hpp"
#include "clutil/src/memory/resident_array.hpp"

namespace clutil::detail {
namespace {

// Loops over one array may count differently, by rows or by elements, and still mean the same
// parts.
uint64_t Translate(uint64_t index, Range from, const Geometry& to) {
  const Range all = to.indices();
  if (index == from.end) return all.end;
  const auto scaled =
      static_cast<uint64_t>(__uint128_t{index - from.begin} * all.size() / from.size());
  return all.begin + RoundDown(scaled, to.grain);
}

void JoinNeighbours(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (ranges[i - 1].end == ranges[i].begin)
      ranges[i].begin = std::exchange(ranges[i - 1], {}).begin;
  }
  std::erase_if(ranges, [](Range range) { return range.empty(); });
}

}  // namespace

bool HasHome(const SlicedArray& array, const RuntimeState& runtime) {
  const auto shares = [](const Device& device) { return device.info().shares_host_memory; };
  return array.resident() != nullptr && !array.whole() && !runtime.settings.stage_everything &&
         !std::ranges::all_of(runtime.devices, shares);
}

ArrayUses::ArrayUses(const Launch& launch, Range indices, const RuntimeState& runtime)
    : loop_(launch.loop()), devices_(launch.devices()) {
  for (const SlicedArray& array : launch.arrays()) {
    ResidentArray* const resident = array.resident();
    if (resident == nullptr) continue;
    if (&resident->runtime() != &runtime) {
      RejectArgument(launch.signature(), array.index(),
                     "is an Array of another Runtime; make it from the loop's");
    }
    if (indices.empty()) continue;
    if (!uses_.emplace_back(resident->TryUse(array.Bytes(indices), array.written(), false))) {
      RejectArgument(launch.signature(), array.index(),
                     "is an Array that the host has open; end its Read or Write view first");
    }
    if (HasHome(array, runtime)) sliced_.push_back(resident);
  }
}

std::vector<std::vector<Range>> ArrayUses::FindHomes() const {
  Homes latest;
  for (const ResidentArray* array : sliced_) {
    if (Homes homes = array->homes(); homes.since > latest.since) latest = std::move(homes);
  }
  if (!latest.by_device.empty()) latest.by_device.resize(devices_);
  for (std::vector<Range>& ranges : latest.by_device) {
    for (Range& range : ranges) {
      range = {Translate(range.begin, latest.loop, loop_),
               Translate(range.end, latest.loop, loop_)};
    }
    JoinNeighbours(ranges);
  }
  return std::move(latest.by_device);
}

void ArrayUses::SetHomes(std::vector<std::vector<Range>> chunks) const {
  std::ranges::for_each(chunks, JoinNeighbours);
  const Homes homes{loop_.indices(), std::move(chunks), std::chrono::steady_clock::now()};
  for (ResidentArray* array : sliced_) array->SetHomes(homes);
}

}  // namespace clutil::detail
