#include "clutil/src/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/src/check/agreement.hpp"
#include "clutil/src/check/experiment.hpp"
#include "clutil/src/check/remedy.hpp"
#include "clutil/src/launch/type_check.hpp"
#include "clutil/src/memory/scatter.hpp"

namespace clutil::detail {
namespace {

// A difference counts only if both sides of it repeat this often. Otherwise it may be chance.
constexpr int kConfirmations = 3;

class Checker {
 public:
  Checker(const Launch& launch, const Posting& posting, const Target& target)
      : experiment_(launch, posting, target), specimens_(experiment_.specimens()) {}

  const Experiment& experiment() const { return experiment_; }

  /// Returns the results, unless they vary by themselves, so that they could not be compared.
  std::optional<Snapshot> Run() {
    // Chunks first, from a short one on, so that a wild kernel is stopped before it gets far.
    for (size_t chunk = 0; chunk < experiment_.chunks().size(); ++chunk) CheckChunk(chunk);
    Snapshot together = RunTogether(experiment_.Initial());
    CheckOutsAreWritten(together);
    if (experiment_.launch().whole_output() == nullptr) CheckSplit(together);
    return erratic_ ? std::nullopt : std::optional(std::move(together));
  }

 private:
  Snapshot RunTogether(Snapshot contents) const {
    return experiment_.sandbox().Run(std::move(contents), experiment_.chunks());
  }

  void CheckChunk(size_t chunk) {
    const Range indices = experiment_.chunks()[chunk];
    const Snapshot& reference = experiment_.Reference(chunk);
    const Snapshot initial = experiment_.Initial();
    CheckWrites(indices, initial, reference);
    for (const Specimen::Poison poison : kPoisons) {
      const Snapshot before =
          experiment_.Poisoned(poison, [&](size_t i) { return specimens_[i].Slice(indices); });
      const Snapshot after = experiment_.sandbox().Run(before, indices);
      CheckWrites(indices, before, after);
      if (!experiment_.FindDifference(reference, after, indices)) continue;
      if (Repeats(initial, reference, {&indices, 1}) && Repeats(before, after, {&indices, 1})) {
        BlameReads(chunk);
      }
    }
  }

  void CheckWrites(Range indices, const Snapshot& before, const Snapshot& after) const {
    for (size_t i = 0; i < specimens_.size(); ++i) {
      const Specimen& specimen = specimens_[i];
      const Range changed = Changed(before[i], after[i], specimen.all());
      if (changed.empty()) continue;
      if (!specimen.written()) {
        Reject(specimen, "is an In, but indices [{}, {}) write its element {}; pass InOut({})",
               indices.begin, indices.end, specimen.ElementAt(changed.begin), specimen.name());
      }
      const Range slice = specimen.Slice(indices);
      Range stray = Changed(before[i], after[i], {0, slice.begin});
      if (stray.empty()) stray = Changed(before[i], after[i], {slice.end, specimen.all().end});
      if (stray.empty()) continue;
      Reject(specimen, "is written at element {} by {}; {}", specimen.ElementAt(stray.begin),
             Owners(specimen, indices), RemedyForWrites(experiment_, i));
    }
  }

  void BlameReads(size_t chunk) const {
    const Range indices = experiment_.chunks()[chunk];
    for (size_t i = 0; i < specimens_.size(); ++i) {
      const Specimen& specimen = specimens_[i];
      const Range slice = specimen.Slice(indices);
      if (!experiment_.DependsOn(chunk, i, {{0, slice.begin}, {slice.end, specimen.all().end}}))
        continue;
      Reject(specimen, "is read at element {} by {}; {}",
             specimen.ElementAt(FindStrayRead(experiment_, chunk, i)), Owners(specimen, indices),
             RemedyForReads(experiment_, i));
    }
    throw Error(
        fmt::format("kernel {}: indices [{}, {}) read outside their slices of several "
                    "arguments; pass the inputs with Halo or Whole",
                    experiment_.launch().kernel().name(), indices.begin, indices.end));
  }

  void CheckOutsAreWritten(const Snapshot& first) {
    if (std::ranges::none_of(specimens_, &Specimen::blank)) return;
    Snapshot refilled = experiment_.Initial();
    for (size_t i = 0; i < specimens_.size(); ++i) specimens_[i].Refill(refilled[i]);
    const Snapshot second = RunTogether(refilled);
    for (size_t i = 0; i < specimens_.size(); ++i) {
      const Specimen& specimen = specimens_[i];
      if (!specimen.blank()) continue;
      const Range slice = specimen.Slice(experiment_.indices());
      if (const auto byte = specimen.FindUnwritten(first[i], second[i], slice)) {
        Reject(specimen, "is an Out, but its element {} is not fully written; pass InOut({})",
               specimen.ElementAt(*byte), specimen.name());
      }
    }
    for (size_t i = 0; i < specimens_.size(); ++i) {
      if (specimens_[i].blank()) CheckOutIsNotRead(i, first, second);
    }
  }

  void CheckOutIsNotRead(size_t index, const Snapshot& first, const Snapshot& second) {
    const Specimen& specimen = specimens_[index];
    Contents padded = second[index];
    Specimen::RestorePadding(first[index], padded);
    const Range indices = experiment_.indices();
    const auto byte =
        specimen.FindDifference(first[index], padded, specimen.Slice(indices), Items());
    if (!byte || !Repeats(experiment_.Initial(), first, experiment_.chunks())) return;
    Reject(specimen, "is an Out, but its element {} depends on what was there; pass InOut({})",
           specimen.ElementAt(*byte), specimen.name());
  }

  void CheckSplit(const Snapshot& together) {
    for (size_t i = 0; i < specimens_.size(); ++i) {
      const Specimen& specimen = specimens_[i];
      if (!specimen.written()) continue;
      std::vector<const Contents*> parts(experiment_.chunks().size());
      for (size_t chunk = 0; chunk < parts.size(); ++chunk)
        parts[chunk] = &experiment_.Reference(chunk)[i];
      const auto byte =
          specimen.FindDifference(together[i], Join(specimen, parts),
                                  specimen.Slice(experiment_.indices()), Items(), parts);
      if (!byte || !Repeats(experiment_.Initial(), together, experiment_.chunks())) continue;
      Reject(specimen, "has another element {} when the loop is split; {}",
             specimen.ElementAt(*byte), RemedyForSplit(specimen));
    }
  }

  // As a real loop would, from chunks on different devices.
  Contents Join(const Specimen& specimen, const std::vector<const Contents*>& parts) const {
    Contents joined = *parts.front();
    const Range bytes = specimen.proper();
    const ReductionArgument* const reduction = experiment_.launch().reduction(specimen.index());
    for (const Contents* part : std::span(parts).subspan(1)) {
      if (reduction) {
        reduction->fold(&joined[bytes.begin], &(*part)[bytes.begin], specimen.elements());
      } else {
        KeepChanges(specimen.initial().data(), part->data(), joined.data(), joined.size());
      }
    }
    return joined;
  }

  static std::string RemedyForSplit(const Specimen& specimen) {
    if (!specimen.array()) {
      return fmt::format(
          "Reduce needs the operation that the kernel applies atomically, and its "
          "identity; for anything else pass InOut({}).Whole()",
          specimen.name());
    }
    if (!specimen.array()->scattered()) {
      return "it depends on what other chunks do to a shared array, so pass that one as "
             "InOut(...).Whole()";
    }
    return fmt::format(
        "several work-groups touch it, so use Reduce({0}, ...), or InOut({0}).Whole()",
        specimen.name());
  }

  bool Repeats(const Snapshot& before, const Snapshot& after, std::span<const Range> chunks) {
    const Range indices{chunks.front().begin, chunks.back().end};
    for (int run = 0; run < kConfirmations; ++run) {
      const Snapshot again = experiment_.sandbox().Run(before, chunks);
      if (!experiment_.FindDifference(after, again, indices)) continue;
      erratic_ = true;
      return false;
    }
    return true;
  }

  uint64_t Items() const {
    return experiment_.indices().size() * experiment_.launch().loop().items_per_index();
  }

  static std::string Owners(const Specimen& specimen, Range indices) {
    const Range slice = specimen.Slice(indices);
    return fmt::format("indices [{}, {}), which declare elements [{}, {})", indices.begin,
                       indices.end, specimen.ElementAt(slice.begin), specimen.ElementAt(slice.end));
  }

  template <class... Values>
  [[noreturn]] void Reject(const Specimen& specimen, fmt::format_string<Values...> problem,
                           Values&&... values) const {
    RejectArgument(experiment_.launch().signature(), specimen.index(),
                   fmt::format(problem, std::forward<Values>(values)...));
  }

  Experiment experiment_;
  const std::vector<Specimen>& specimens_;
  bool erratic_ = false;
};

std::string Subject(const Launch& launch, const Form& form) {
  const LogicalKernel& kernel = launch.kernel();
  return kernel.combined()
             ? fmt::format("variant \"{}\" of kernel {}", form.variant().name, kernel.name())
             : "kernel " + kernel.name();
}

std::string NotChecked(const Launch& launch, const Form& form, std::string_view cause) {
  return fmt::format("{} was not checked: {}", Subject(launch, form), cause);
}

// Compares the variant's results with the `first`, or makes them that.
std::string Examine(const Launch& launch, const Posting& posting, const Target& target,
                    std::optional<VariantResult>& first) {
  if (posting.indices.empty()) return {};
  Checker checker(launch, posting, target);
  std::optional<Snapshot> contents;
  try {
    contents = checker.Run();
  } catch (const Error& error) {
    if (!launch.kernel().combined() || error.status() != CL_INVALID_ARG_VALUE) throw;
    throw Error(fmt::format("{} (in variant \"{}\")", error.what(), target.form->variant().name),
                error.status());
  }
  if (!contents) {
    return Subject(launch, *target.form) +
           " gives varying results, so only its writes were checked";
  }
  VariantResult result{target.form->variant().name, std::move(*contents)};
  if (first) return CheckAgreement(checker.experiment(), *first, result);
  first = std::move(result);
  return {};
}

std::string CheckVariant(const Launch& launch, const Form& form, RuntimeState& runtime,
                         std::optional<VariantResult>& first) {
  std::string note = NotChecked(launch, form, "no device answers");
  for (const bool cpu : {true, false}) {
    for (size_t i = 0; i < launch.devices(); ++i) {
      WorkerPool& pool = *runtime.pools[i];
      if ((pool.device().info().type == DeviceType::kCpu) != cpu) continue;
      if (!form.target(i).usable() || pool.health().Stuck()) continue;
      try {
        const WorkerPool::Lease worker = pool.Borrow();
        return Examine(launch, {i, *worker, launch.loop().indices()}, form.target(i), first);
      } catch (const DriverError& cause) {
        note = NotChecked(launch, form, cause.what());
      }
    }
  }
  return note;
}

}  // namespace

std::string CheckLaunch(const Launch& launch, const Posting& posting) {
  const Target& target = *launch.FirstTarget(posting.device);
  std::optional<VariantResult> result;
  try {
    return Examine(launch, posting, target, result);
  } catch (const DriverError& cause) {
    return NotChecked(launch, *target.form, cause.what());
  }
}

std::vector<std::string> CheckLoop(const Launch& launch, RuntimeState& runtime) {
  std::vector<std::string> notes;
  std::optional<VariantResult> first;
  for (const Form& form : launch.forms()) {
    if (form.usable()) notes.push_back(CheckVariant(launch, form, runtime, first));
  }
  std::erase(notes, "");
  return notes;
}

}  // namespace clutil::detail
