#include "check/experiment.hpp"

#include <algorithm>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// The least possible at each end, where edges are guarded and one item shows in a sum. Between
// them, cuts at odd places, which no tile or vector lines up with.
std::vector<Range> CutAwkwardly(const Launch& launch, const VariantLayout& layout, Range indices) {
  const auto cuts_anywhere = [&](const SlicedArray& array) {
    return array.whole() || BytesAreDisjoint(array.plan().footprint.writes, layout.tile());
  };
  const bool free =
      !layout.grid().has_group() && std::ranges::all_of(launch.arrays(), cuts_anywhere);
  const uint64_t unit = free ? layout.tile() : launch.loop().grain;
  const uint64_t units = DivideRoundingUp(indices.size(), unit);
  std::vector<Range> chunks;
  uint64_t begin = indices.begin;
  for (const uint64_t cut : {uint64_t{1}, (units / 5) | 1, (units / 7 * 4) | 1, units - 1, units}) {
    const uint64_t end = std::min(indices.end, indices.begin + cut * unit);
    if (end > begin) chunks.push_back({std::exchange(begin, end), end});
  }
  return chunks;
}

std::vector<GuardedCopy> CopiesOf(const Launch& launch) {
  std::vector<GuardedCopy> copies;
  for (size_t i = 0; i < launch.arguments().size(); ++i) {
    const bool array = std::ranges::count(launch.arrays(), i, &SlicedArray::index) > 0;
    if (array || launch.reduction(i) != nullptr) copies.emplace_back(launch, i);
  }
  return copies;
}

}  // namespace

Experiment::Experiment(const Launch& launch, const DeviceAssignment& assignment,
                       const Target& target)
    : launch_(launch),
      indices_(assignment.indices),
      chunks_(launch.plan().one_launch ? std::vector{indices_}
                                       : CutAwkwardly(launch, *target.layout, indices_)),
      copies_(CopiesOf(launch)),
      sandbox_(launch, assignment, target, copies_),
      references_(chunks_.size()) {}

const Snapshot& Experiment::Reference(size_t chunk) const {
  if (!references_[chunk]) references_[chunk] = sandbox_.Run(Initial(), chunks_[chunk]);
  return *references_[chunk];
}

Snapshot Experiment::Initial() const {
  Snapshot contents(copies_.size());
  std::ranges::transform(copies_, contents.begin(), &GuardedCopy::initial);
  return contents;
}

Snapshot Experiment::Given() const {
  Snapshot contents(copies_.size());
  std::ranges::transform(copies_, contents.begin(), &GuardedCopy::given);
  return contents;
}

Snapshot Experiment::Poisoned(GuardedCopy::Poison poison,
                              const std::function<RangeSet(size_t)>& spoilt) const {
  Snapshot contents = Initial();
  for (size_t i = 0; i < copies_.size(); ++i) {
    copies_[i].Corrupt(contents[i], spoilt(i), poison);
  }
  return contents;
}

std::optional<Experiment::Spot> Experiment::FindDifference(const Snapshot& a, const Snapshot& b,
                                                           Range indices, size_t ignored) const {
  const uint64_t items = indices.size() * launch_.loop().items_per_index();
  for (size_t i = 0; i < copies_.size(); ++i) {
    if (!copies_[i].written() || i == ignored) continue;
    const auto byte = copies_[i].FindDifference(a[i], b[i], copies_[i].Writes(indices), items);
    if (byte) return Spot{i, *byte};
  }
  return std::nullopt;
}

bool Experiment::DependsOn(size_t chunk, size_t guarded, const RangeSet& bytes) const {
  return std::ranges::any_of(kPoisons, [&](GuardedCopy::Poison poison) {
    Snapshot contents = Initial();
    copies_[guarded].Corrupt(contents[guarded], bytes, poison);
    const Snapshot result = sandbox_.Run(std::move(contents), chunks_[chunk]);
    const size_t ignored = copies_[guarded].array() == nullptr ? guarded : SIZE_MAX;
    return FindDifference(Reference(chunk), result, chunks_[chunk], ignored).has_value();
  });
}

}  // namespace clutil::detail
