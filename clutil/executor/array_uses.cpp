#include "executor/array_uses.hpp"

#include <algorithm>
#include <utility>

#include "launch/type_check.hpp"
#include "memory/resident_array.hpp"
#include "scheduler/rounding.hpp"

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

}  // namespace

bool HasOwners(const SlicedArray& array, const RuntimeState& runtime) {
  return array.resident() != nullptr && !array.whole() && runtime.HasWindows();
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
    if (!uses_.emplace_back(resident->TryUse(array.Span(indices), array.written(), false))) {
      RejectArgument(launch.signature(), array.index(),
                     "is an Array that the host has open; end its Read or Write view first");
    }
    if (HasOwners(array, runtime)) sliced_.push_back(resident);
  }
}

Ownership ArrayUses::FindOwnership() const {
  std::shared_ptr<const Ownership> newest;
  for (const ResidentArray* array : sliced_) {
    std::shared_ptr<const Ownership> own = array->ownership();
    if (own && (!newest || own->since > newest->since)) newest = std::move(own);
  }
  Ownership latest = newest ? *newest : Ownership();
  if (!latest.by_device.empty()) latest.by_device.resize(devices_);
  for (RangeSet& owned : latest.by_device) {
    for (const Range range : std::exchange(owned, {})) {
      Insert(owned, {Translate(range.begin, latest.loop, loop_),
                     Translate(range.end, latest.loop, loop_)});
    }
  }
  return latest;
}

void ArrayUses::SetOwnership(std::vector<RangeSet> chunks, Step step) const {
  const auto ownership = std::make_shared<const Ownership>(Ownership{
      loop_.indices(), std::move(chunks), std::move(step), std::chrono::steady_clock::now()});
  for (ResidentArray* array : sliced_) array->SetOwnership(ownership);
}

bool ArraysAreAtHome(const Launch& launch) {
  return std::ranges::all_of(launch.arrays(), [](const SlicedArray& array) {
    return !array.resident() || array.resident()->IsAtHome(SetOf(array.extent()));
  });
}

}  // namespace clutil::detail
