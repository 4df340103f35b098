#include "check/checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "check/remedy.hpp"
#include "launch/type_check.hpp"
#include "memory/changes.hpp"

namespace clutil::detail {
namespace {

// A difference counts only if both sides of it repeat this often. Otherwise it may be chance.
constexpr int kConfirmations = 3;

std::string Owners(const GuardedCopy& guarded, Range indices, Range bytes) {
  return fmt::format("indices [{}, {}), which are given elements [{}, {})", indices.begin,
                     indices.end, guarded.ElementAt(bytes.begin), guarded.ElementAt(bytes.end));
}

std::string RemedyForSplit(const GuardedCopy& guarded) {
  if (!guarded.array()) {
    return fmt::format(
        "Reduce needs the operation that the kernel applies atomically, and its identity; "
        "for anything else pass InOut({})",
        guarded.name());
  }
  return fmt::format(
      "it depends on what other work-groups write, so use Reduce({0}, ...), a second array, or "
      "InOut({0}).Whole()",
      guarded.name());
}

}  // namespace

std::optional<Snapshot> Checker::Run() {
  // Chunks first, from a short one on, so that a wild kernel is stopped before it gets far.
  for (size_t chunk = 0; chunk < experiment_.chunks().size() && !wild_; ++chunk) CheckChunk(chunk);
  Snapshot undivided;
  if (!wild_) undivided = experiment_.sandbox().Run(experiment_.Given(), experiment_.indices());
  // An array that differs may only show what is wrong with another, which is then named alone.
  for (const bool reductions : {true, false}) {
    if (wild_ || (!reductions && !problems_.empty())) break;
    for (size_t i = 0; i < copies_.size(); ++i) {
      if (!copies_[i].written() || (copies_[i].array() == nullptr) != reductions) continue;
      CheckOverwritten(i, undivided);
      if (reductions || !experiment_.launch().one_device()) CheckSplit(i, undivided);
    }
  }
  if (problems_.empty()) return erratic_ ? std::nullopt : std::optional(std::move(undivided));
  std::vector<std::string> lines;
  lines.reserve(problems_.size());
  for (const auto& [i, problem] : problems_)
    lines.push_back(ArgumentText(experiment_.launch().signature(), copies_[i].index(), problem));
  throw Error(fmt::to_string(fmt::join(lines, "\n")), CL_INVALID_ARG_VALUE);
}

void Checker::CheckChunk(size_t chunk) {
  const Range indices = experiment_.chunks()[chunk];
  const Snapshot& reference = experiment_.Reference(chunk);
  const Snapshot initial = experiment_.Initial();
  CheckWrites(indices, initial, reference);
  for (const GuardedCopy::Poison poison : kPoisons) {
    if (wild_) return;
    const Snapshot before = experiment_.Poisoned(poison, [&](size_t i) {
      return problems_.contains(i) ? RangeSet() : copies_[i].Unread(indices);
    });
    const Snapshot after = experiment_.sandbox().Run(before, indices);
    if (!experiment_.FindDifference(reference, after, indices)) {
      CheckWrites(indices, before, after);
    } else if (Repeats(initial, reference, indices) && Repeats(before, after, indices)) {
      CheckReads(chunk);
    }
  }
  for (size_t i = 0; i < copies_.size(); ++i) CheckReductionIsNotRead(chunk, i);
}

void Checker::CheckWrites(Range indices, const Snapshot& before, const Snapshot& after) {
  for (size_t i = 0; i < copies_.size(); ++i) {
    const GuardedCopy& guarded = copies_[i];
    const Range changed = Changed(before[i], after[i], guarded.all());
    wild_ |= Hull(changed, guarded.proper()) != guarded.proper();
    if (changed.empty() || problems_.contains(i)) continue;
    if (!guarded.written() && guarded.array()->declared().mode == ArrayArgument::Mode::kIn) {
      problems_[i] =
          fmt::format("is an In, but indices [{}, {}) write its element {}; pass InOut({})",
                      indices.begin, indices.end, guarded.ElementAt(changed.begin), guarded.name());
      continue;
    }
    const Range allowed = guarded.Writes(indices);
    Range stray;
    for (const Range part : guarded.Unwritten(indices)) {
      if (stray.empty()) stray = Changed(before[i], after[i], part);
    }
    if (stray.empty()) continue;
    problems_[i] = fmt::format("is written at element {} by {}; {}", guarded.ElementAt(stray.begin),
                               Owners(guarded, indices, allowed), RemedyForWrites(experiment_, i));
  }
}

// The chunk is known to depend on data outside the slices of arrays that had no problem yet.
void Checker::CheckReads(size_t chunk) {
  const Range indices = experiment_.chunks()[chunk];
  const size_t known = problems_.size();
  for (size_t i = 0; i < copies_.size(); ++i) {
    const GuardedCopy& guarded = copies_[i];
    const Range slice = guarded.Slice(indices);
    if (problems_.contains(i) || !experiment_.DependsOn(chunk, i, guarded.Unread(indices)))
      continue;
    problems_[i] = fmt::format("is read at element {} by {}; {}",
                               guarded.ElementAt(FindStrayRead(experiment_, chunk, i)),
                               Owners(guarded, indices, slice), RemedyForReads(experiment_, i));
  }
  if (problems_.size() > known) return;
  for (size_t i = 0; i < copies_.size(); ++i) {
    if (copies_[i].array() == nullptr || !copies_[i].array()->plan().promised) continue;
    problems_.emplace(
        i, fmt::format("is one of several of which indices [{}, {}) read more than is promised",
                       indices.begin, indices.end));
  }
}

// Each chunk sees only its own share, so no other result may depend on it.
void Checker::CheckReductionIsNotRead(size_t chunk, size_t index) {
  const GuardedCopy& guarded = copies_[index];
  if (guarded.array() != nullptr || problems_.contains(index) || wild_) return;
  if (!experiment_.DependsOn(chunk, index, SetOf(guarded.proper()))) return;
  if (!Repeats(experiment_.Initial(), experiment_.Reference(chunk), experiment_.chunks()[chunk]))
    return;
  problems_[index] = fmt::format(
      "is reduced, but other results depend on what the kernel reads from it; pass InOut({})",
      guarded.name());
}

void Checker::CheckOverwritten(size_t index, const Snapshot& undivided) {
  const GuardedCopy& guarded = copies_[index];
  const SlicedArray* const array = guarded.array();
  if (array == nullptr || !array->plan().overwritten || array->declared().exact) return;
  const Range indices = experiment_.indices();
  Snapshot before = experiment_.Given();
  guarded.Corrupt(before[index], Difference({guarded.all()}, guarded.Unwritten(indices)),
                  GuardedCopy::Poison::kLow);
  const Snapshot after = experiment_.sandbox().Run(before, indices);
  const auto spot = experiment_.FindDifference(undivided, after, indices);
  if (!spot || copies_[spot->guarded].IsPadding(spot->byte)) return;
  if (!Repeats(experiment_.Given(), undivided, indices) || !Repeats(before, after, indices)) return;
  problems_.emplace(index, "is taken to be overwritten, but results depend on what it held; " +
                               RemedyForAnalysis(guarded));
}

void Checker::CheckSplit(size_t index, const Snapshot& undivided) {
  const GuardedCopy& guarded = copies_[index];
  if (problems_.contains(index)) return;
  std::vector<const Contents*> parts(experiment_.chunks().size());
  for (size_t chunk = 0; chunk < parts.size(); ++chunk)
    parts[chunk] = &experiment_.Reference(chunk)[index];
  const Range indices = experiment_.indices();
  const auto byte = guarded.FindDifference(undivided[index], Join(index, parts),
                                           guarded.Writes(indices), Items(), parts);
  if (!byte || !Repeats(experiment_.Given(), undivided, indices)) return;
  problems_[index] =
      fmt::format("has another element {} when the loop is split than after one launch; {}",
                  guarded.ElementAt(*byte), RemedyForSplit(guarded));
}

// As a real loop would, from chunks on different devices.
Contents Checker::Join(size_t index, const std::vector<const Contents*>& parts) const {
  const GuardedCopy& guarded = copies_[index];
  Contents joined = guarded.given();
  const uint64_t first = guarded.proper().begin;
  const ReductionArgument* const reduction = experiment_.launch().reduction(guarded.index());
  for (const Contents* part : parts) {
    if (reduction) {
      reduction->fold(&joined[first], &(*part)[first], guarded.elements());
    } else {
      MergeChanges(guarded.array()->plan().reduction, guarded.initial().data(), part->data(),
                   joined.data(), joined.size());
    }
  }
  return joined;
}

bool Checker::Repeats(const Snapshot& before, const Snapshot& after, Range indices) {
  for (int run = 0; run < kConfirmations; ++run) {
    if (!experiment_.FindDifference(after, experiment_.sandbox().Run(before, indices), indices))
      continue;
    erratic_ = true;
    return false;
  }
  return true;
}

uint64_t Checker::Items() const {
  return experiment_.indices().size() * experiment_.launch().loop().items_per_index();
}

}  // namespace clutil::detail
