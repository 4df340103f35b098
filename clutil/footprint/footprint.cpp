#include "footprint/footprint.hpp"

#include <algorithm>
#include <utility>

#include "footprint/evaluator.hpp"
#include "footprint/lattice.hpp"
#include "footprint/projection.hpp"

namespace clutil::detail {
namespace footprint {
namespace {

void KeepFirst(std::string& text, const std::string& other) {
  if (text.empty()) text = other;
}

// Called before further accesses are added.
void KeepIfSame(ArrayFootprint& array, AtomicOp reduction) {
  array.reduction = array.untouched() || array.reduction == reduction ? reduction : AtomicOp{};
}

ArrayFootprint Anywhere(Range loop, uint64_t bytes, const std::string& reason) {
  ArrayFootprint array{
      .alignment = kAnyAlignment, .why_reads_anywhere = reason, .why_writes_anywhere = reason};
  if (bytes == 0) return array;
  array.reads.push_back(AccessPattern::Constant(loop, {0, bytes}));
  array.reads.front().anywhere = true;
  array.writes = array.reads;
  return array;
}

/// Gathers the footprint of one array from its accesses.
class ArrayFinder {
 public:
  ArrayFinder(const Summary& summary, Evaluator& evaluator, Range loop, uint64_t bytes)
      : summary_(summary), evaluator_(evaluator), loop_(loop), bytes_(bytes) {}

  void Add(const MemoryAccess& access) {
    const bool may_overrun = AddPossible(access);
    if (access.writes || may_overrun) AddCertain(access);
  }

  ArrayFootprint Finish() && {
    array_.overwritten = LongestRun(std::move(written_));
    return std::move(array_);
  }

 private:
  // Returns whether it may go outside the array.
  bool AddPossible(const MemoryAccess& access) {
    AccessPatterns patterns;
    Cause cause = kNoSite;
    bool may_overrun = false;
    evaluator_.ForEachPossible(access, [&](const Evaluator::Case& one) {
      const Linear end = one.offset + one.size;
      may_overrun |= one.path.Bounds(one.offset).low < 0 || one.path.Bounds(end).high > bytes_;
      const std::optional<AccessPattern> pattern = Project(one, loop_, bytes_);
      if (!pattern) return;
      patterns.push_back(*pattern);
      const Wide width = Wide{pattern->high} - pattern->low;
      if (cause == kNoSite && 2 * width >= bytes_) cause = one.path.CauseOf(end);
    });
    if (patterns.empty()) return may_overrun;

    KeepIfSame(array_, access.reduction);
    for (AccessPattern& pattern : patterns) {
      pattern.anywhere = cause != kNoSite;
      if (access.reads) Include(array_.reads, pattern);
      if (access.writes) Include(array_.writes, pattern);
    }
    const Site& site = summary_.sites[access.site];
    if (cause != kNoSite && access.reads)
      KeepFirst(array_.why_reads_anywhere, Explain(cause, site));
    if (cause != kNoSite && access.writes)
      KeepFirst(array_.why_writes_anywhere, Explain(cause, site));
    if (access.writes) KeepFirst(array_.possible_write, site.where);
    if (access.synchronises) KeepFirst(array_.synchronisation, site.Text());
    array_.alignment = std::max<uint64_t>(array_.alignment, access.alignment);
    return may_overrun;
  }

  void AddCertain(const MemoryAccess& access) {
    const std::string& where = summary_.sites[access.site].where;
    evaluator_.ForEachCertain(access, [&](const Evaluator::Case& one) {
      std::optional<Lattice> lattice = LatticeOf(one);
      if (!lattice) return;
      if (array_.certain_overrun.empty() && (lattice->first < 0 || lattice->end() > bytes_)) {
        const Wide furthest = lattice->first < 0 ? lattice->first : lattice->end() - 1;
        array_.certain_overrun = where;
        array_.overrun_byte =
            static_cast<int64_t>(std::clamp<Wide>(furthest, INT64_MIN, INT64_MAX));
      }
      if (!access.writes) return;
      KeepFirst(array_.certain_write, where);
      written_.push_back(std::move(*lattice));
    });
  }

  std::string Explain(Cause cause, const Site& access) const {
    switch (cause) {
      case kOverflow:
        return access.where + ": the index may wrap around";
      case kNotLinear:
        return access.where + ": the index is not linear in the ids";
      case kPerDevice:
        return access.where + ": the index depends on a PerDevice value";
      default:
        return access.where + ": " + summary_.sites[cause].what;
    }
  }

  const Summary& summary_;
  Evaluator& evaluator_;
  Range loop_;
  uint64_t bytes_;
  ArrayFootprint array_;
  std::vector<Lattice> written_;
};

}  // namespace
}  // namespace footprint

using footprint::KeepFirst;

void ArrayFootprint::AddAlias(const ArrayFootprint& other) {
  if (!other.untouched()) footprint::KeepIfSame(*this, other.reduction);
  for (const AccessPattern& pattern : other.reads) Include(reads, pattern);
  for (const AccessPattern& pattern : other.writes) Include(writes, pattern);
  if (other.overwritten.size() > overwritten.size()) overwritten = other.overwritten;
  alignment = std::max(alignment, other.alignment);
  KeepFirst(why_reads_anywhere, other.why_reads_anywhere);
  KeepFirst(why_writes_anywhere, other.why_writes_anywhere);
  KeepFirst(possible_write, other.possible_write);
  KeepFirst(certain_write, other.certain_write);
  KeepFirst(synchronisation, other.synchronisation);
  if (certain_overrun.empty()) overrun_byte = other.overrun_byte;
  KeepFirst(certain_overrun, other.certain_overrun);
}

void ArrayFootprint::AddAlternative(const ArrayFootprint& other) {
  const Range both{std::max(overwritten.begin, other.overwritten.begin),
                   std::min(overwritten.end, other.overwritten.end)};
  AddAlias(other);
  overwritten = both.empty() ? Range{} : both;
}

void KernelFootprint::AddAlternative(const KernelFootprint& other) {
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i].AddAlternative(other.arguments[i]);
  KeepFirst(why_unknown, other.why_unknown);
  KeepFirst(effect, other.effect);
  KeepFirst(program_state, other.program_state);
}

KernelFootprint FindFootprint(const footprint::Summary& summary, const footprint::Call& call) {
  KernelFootprint kernel{std::vector<ArrayFootprint>(call.arguments.size()), summary.why_unknown};
  footprint::Evaluator evaluator(summary, call);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const std::optional<uint64_t> bytes = call.arguments[i].bytes;
    if (!bytes) continue;
    if (!summary.why_unknown.empty()) {
      kernel.arguments[i] = footprint::Anywhere(call.loop, *bytes, summary.why_unknown);
      continue;
    }
    footprint::ArrayFinder finder(summary, evaluator, call.loop, *bytes);
    for (const footprint::MemoryAccess& access : summary.accesses) {
      if (access.parameter == i) finder.Add(access);
    }
    kernel.arguments[i] = std::move(finder).Finish();
  }
  if (summary.effect != footprint::kNoSite) kernel.effect = summary.sites[summary.effect].Text();
  if (summary.program_state != footprint::kNoSite)
    kernel.program_state = summary.sites[summary.program_state].Text();
  return kernel;
}

}  // namespace clutil::detail
