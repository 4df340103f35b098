#include "clutil/src/check/experiment.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

// The least possible at each end, where edges are guarded and one item shows in a sum. Between
// them, cuts at odd places, which no tile or vector lines up with.
std::vector<Range> CutAwkwardly(const Form& form, Range indices) {
  const uint64_t unit = form.grid().has_group() ? form.grain() : form.tile();
  const uint64_t units = DivideRoundingUp(indices.size(), unit);
  std::vector<Range> chunks;
  uint64_t begin = indices.begin;
  for (const uint64_t cut : {uint64_t{1}, (units / 5) | 1, (units / 7 * 4) | 1, units - 1, units}) {
    const uint64_t end = std::min(indices.end, indices.begin + cut * unit);
    if (end > begin) chunks.push_back({std::exchange(begin, end), end});
  }
  return chunks;
}

std::vector<Specimen> SpecimensOf(const Launch& launch) {
  std::vector<Specimen> specimens;
  for (size_t i = 0; i < launch.arguments().size(); ++i) {
    const bool array = std::holds_alternative<ArrayArgument>(launch.arguments()[i]);
    if (array || launch.reduction(i) != nullptr) specimens.emplace_back(launch, i);
  }
  return specimens;
}

}  // namespace

Experiment::Experiment(const Launch& launch, const Posting& posting, const Target& target)
    : launch_(launch),
      indices_(posting.indices),
      chunks_(CutAwkwardly(*target.form, indices_)),
      specimens_(SpecimensOf(launch)),
      sandbox_(launch, posting, target, specimens_),
      references_(chunks_.size()) {}

const Snapshot& Experiment::Reference(size_t chunk) const {
  if (!references_[chunk]) references_[chunk] = sandbox_.Run(Initial(), chunks_[chunk]);
  return *references_[chunk];
}

Snapshot Experiment::Initial() const {
  Snapshot contents(specimens_.size());
  std::ranges::transform(specimens_, contents.begin(), &Specimen::initial);
  return contents;
}

Snapshot Experiment::Poisoned(Specimen::Poison poison,
                              const std::function<Range(size_t)>& kept) const {
  Snapshot contents = Initial();
  for (size_t i = 0; i < specimens_.size(); ++i) {
    const Range spared = kept(i);
    specimens_[i].Corrupt(contents[i], {0, spared.begin}, poison);
    specimens_[i].Corrupt(contents[i], {spared.end, contents[i].size()}, poison);
  }
  return contents;
}

std::optional<Experiment::Spot> Experiment::FindDifference(const Snapshot& a, const Snapshot& b,
                                                           Range indices) const {
  const uint64_t items = indices.size() * launch_.loop().items_per_index();
  for (size_t i = 0; i < specimens_.size(); ++i) {
    if (!specimens_[i].written()) continue;
    const auto byte = specimens_[i].FindDifference(a[i], b[i], specimens_[i].Slice(indices), items);
    if (byte) return Spot{i, *byte};
  }
  return std::nullopt;
}

bool Experiment::DependsOn(size_t chunk, size_t specimen,
                           std::initializer_list<Range> bytes) const {
  return std::ranges::any_of(kPoisons, [&](Specimen::Poison poison) {
    Snapshot contents = Initial();
    for (const Range part : bytes) specimens_[specimen].Corrupt(contents[specimen], part, poison);
    const Snapshot result = sandbox_.Run(std::move(contents), chunks_[chunk]);
    return FindDifference(Reference(chunk), result, chunks_[chunk]).has_value();
  });
}

}  // namespace clutil::detail
