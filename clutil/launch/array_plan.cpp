#include "launch/array_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "launch/array_text.hpp"
#include "launch/type_check.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

using Mode = ArrayArgument::Mode;
using Promise = ArrayArgument::Pattern;

// Each run of a chunk costs some nanoseconds, and a range in the records of an `Array`.
constexpr uint64_t kMostRuns = 1 << 16;
// A cache line, and the unit of a PCIe transfer.
constexpr uint64_t kShortestRun = 64;
// Merging passes over an array once for each device. With more bytes than this for a work-item,
// that takes longer than the atomics that the devices would share.
constexpr uint64_t kMostMergedBytesPerItem = 16;

/// One parameter's part in the plan for its array.
class ParameterPlanner {
 public:
  ParameterPlanner(const PlanRequest& request, size_t index)
      : request_(request),
        index_(index),
        array_(std::get<ArrayArgument>(request.arguments[index])),
        element_(ElementOfArray(request.kernel.parameters[index], array_).size) {}

  void AddTo(ArrayPlan& plan, const KernelFootprint& kernel) const {
    ArrayFootprint own = kernel.arguments[index_];
    // With no summary, the kernel's own `const` is all that there is to go by.
    const bool unknown = !kernel.why_unknown.empty();
    if (unknown && request_.kernel.parameters[index_].read_only) own.writes.clear();
    if (array_.exact) {
      if (array_.mode == Mode::kIn) own.writes.clear();
      if (array_.mode == Mode::kOut) own.reads.clear();
      own.overwritten = array_.mode == Mode::kOut ? Range{0, array_.bytes} : Range{};
      own.alignment = 1;
    }
    plan.promised |= Narrow(own.reads, plan.mapped_reads, /*reads=*/true);
    plan.promised |= Narrow(own.writes, plan.mapped_writes, /*reads=*/false);
    plan.parameters.push_back(index_);
    plan.footprint.AddAlias(own);
  }

 private:
  // Returns whether the promise has replaced anything.
  bool Narrow(AccessPatterns& patterns, std::vector<size_t>& mapped, bool reads) const {
    if (array_.pattern == Promise::kNone || patterns.empty()) return false;
    if (array_.pattern == Promise::kWhole || array_.pattern == Promise::kScattered) {
      patterns = {AccessPattern::Constant(request_.loop.indices(), {0, array_.bytes})};
      return true;
    }
    const bool open = std::erase_if(patterns, std::mem_fn(&AccessPattern::anywhere)) > 0;
    // C++ may have been promised more to read than its siblings need.
    if (!open && !(reads && request_.has_host)) return false;
    if (array_.pattern != Promise::kMapped) {
      Include(patterns, Promised(reads));
    } else {
      mapped.push_back(index_);
      if (!reads) patterns.clear();  // the ranges must not overlap, so they are all that is written
    }
    return true;
  }

  AccessPattern Promised(bool with_halo) const {
    const Geometry& loop = request_.loop;
    const bool by_group = array_.pattern == Promise::kPerGroup;
    const uint64_t unit = by_group ? loop.group[loop.split()] : 1;
    const uint64_t first = by_group ? 0 : loop.first();
    const uint64_t count = DivideRoundingUp(loop.indices().size(), unit);
    const uint64_t each =
        array_.pattern == Promise::kPerItem ? loop.items_per_index() : array_.elements_each;
    const uint64_t stride = SaturatedProduct(each, element_);
    if (SaturatedProduct(first + count, stride) > INT64_MAX / 4)
      RejectArgument(request_.kernel, index_, "needs so many elements that their count overflows");
    if ((first + count - 1) * stride >= array_.bytes) {
      RejectArgument(request_.kernel, index_,
                     fmt::format("needs {} elements for what is promised of it, but has {}",
                                 (first + count) * each, array_.bytes / element_));
    }
    const auto halo = [&](uint64_t indices) {
      const uint64_t bytes = SaturatedProduct(DivideRoundingUp(indices, unit), stride);
      return static_cast<int64_t>(with_halo ? std::min(bytes, array_.bytes) : 0);
    };
    return {.loop = loop.indices(),
            .unit = unit,
            .positions = {0, count},
            .stride = static_cast<int64_t>(stride),
            .low = static_cast<int64_t>(first * stride) - halo(array_.halo_before),
            .high = static_cast<int64_t>((first + 1) * stride) + halo(array_.halo_after),
            .bounds = {0, array_.bytes}};
  }

  const PlanRequest& request_;
  size_t index_;
  const ArrayArgument& array_;
  uint64_t element_;
};

/// Decides how an array is shared, once all its parameters have been added.
class SharingPlanner {
 public:
  SharingPlanner(const PlanRequest& request, ArrayPlan& array, DataPlan& plan)
      : request_(request), array_(array), plan_(plan), footprint_(array.footprint) {}

  Confinement Decide() {
    if (!Any([](const ArrayArgument& given) { return given.mode != Mode::kIn; })) MakeScratch();
    const Range all = request_.loop.indices();
    const Range written = HullOf(footprint_.writes, all);
    array_.overwritten =
        !array_.read() && (array_.mapped_writes.empty()
                               ? Hull(written, footprint_.overwritten) == footprint_.overwritten
                               : Any(std::mem_fn(&ArrayArgument::exact)));
    KeepUsefulRuns(footprint_.reads);
    KeepUsefulRuns(footprint_.writes);
    AccessPatterns touched = footprint_.reads;
    touched.insert(touched.end(), footprint_.writes.begin(), footprint_.writes.end());
    const uint64_t grain = request_.loop.grain;
    const bool mapped = !array_.mapped_reads.empty() || !array_.mapped_writes.empty();
    array_.overlapping = mapped ? !touched.empty() || array_.parameters.size() > 1
                                : !HullsAreDisjoint(touched, grain);
    array_.halo = array_.overlapping && (mapped || !BytesAreDisjoint(touched, grain));
    const uint64_t middle = all.begin + RoundDown(all.size() / 2, grain);
    const bool wide =
        array_.halo && !mapped &&
        2 * Count(BytesOf(touched, {middle, middle + grain})) >= Count(BytesOf(touched, all));
    array_.sharing = Choose(wide);
    if (array_.sharing == Sharing::kSliced && array_.overlapping) NoteInterleaving(touched, middle);
    return confinement_;
  }

 private:
  template <class Predicate>
  bool Any(const Predicate& holds) const {
    return std::ranges::any_of(array_.parameters, [&](size_t i) {
      return holds(std::get<ArrayArgument>(request_.arguments[i]));
    });
  }
  bool Has(Promise promise) const {
    return Any([&](const ArrayArgument& given) { return given.pattern == promise; });
  }

  void MakeScratch() {
    array_.scratch = array_.written();
    for (const AccessPattern& pattern : std::exchange(footprint_.writes, {}))
      Include(footprint_.reads, pattern);
    for (const size_t index : std::exchange(array_.mapped_writes, {})) {
      if (std::ranges::count(array_.mapped_reads, index) == 0) array_.mapped_reads.push_back(index);
    }
  }

  // Runs matter where they tell one chunk's bytes from another's. Elsewhere one copy of the range
  // around them is faster.
  void KeepUsefulRuns(AccessPatterns& patterns) const {
    for (AccessPattern& pattern : patterns) {
      const auto stride = static_cast<uint64_t>(std::abs(pattern.stride));
      const bool useful = request_.strided && stride != 0 && stride < pattern.pitch &&
                          pattern.bounds.size() / pattern.pitch <= kMostRuns;
      if (!useful) pattern.run = pattern.pitch = pattern.phase = 0;
    }
  }

  void NoteInterleaving(const AccessPatterns& touched, uint64_t middle) {
    const Range all = request_.loop.indices();
    for (const uint64_t index : {all.begin, middle, all.end - 1}) {
      array_.interleaved |=
          2 * HullOf(touched, {index, index + 1}).size() >= HullOf(touched, all).size();
    }
    for (const AccessPattern& pattern : touched) {
      if (pattern.pitch == 0) continue;
      const auto stride = static_cast<uint64_t>(std::abs(pattern.stride));
      plan_.least_chunk =
          std::max(plan_.least_chunk, DivideRoundingUp(kShortestRun, stride) * pattern.unit);
    }
  }

  // Each device then applies the operation to a copy of all the integers that the loop may touch.
  bool Reduces() {
    const AtomicOp op = footprint_.reduction;
    if (!op || !array_.written() || !array_.halo || !array_.mapped_writes.empty()) return false;
    const Range all = request_.loop.indices();
    const Range hull = HullOf(footprint_.writes, all);
    const Range whole{RoundUp(hull.begin, op.bytes), RoundDown(hull.end, op.bytes)};
    const uint64_t items = request_.loop.items();
    if (whole.empty() ||
        (whole.size() / kMostMergedBytesPerItem > items && !Has(Promise::kScattered)))
      return false;
    footprint_.reads = footprint_.writes = {AccessPattern::Constant(all, whole)};
    array_.reduction = op;
    return true;
  }

  Sharing Choose(bool wide) {
    const bool written = array_.written();
    if (Has(Promise::kWhole)) return written ? Confine(Confinement::kPromised) : Sharing::kWhole;
    if (Reduces()) return Sharing::kMerged;
    if (Has(Promise::kScattered)) return written ? Sharing::kMerged : Sharing::kWhole;
    if (!footprint_.synchronisation.empty() && (written || array_.scratch) && array_.halo)
      return Confine(Confinement::kSynchronised);
    if (!written) return wide ? Sharing::kWhole : Sharing::kSliced;
    const bool apart = array_.mapped_writes.empty()
                           ? BytesAreDisjoint(footprint_.writes, request_.loop.grain)
                           : footprint_.writes.empty();
    if (!apart) return Confine(Confinement::kOverlappingWrites);
    // An `Array` knows what each device has, so it is sent once even if every chunk asks for all.
    const bool resident = Any([](const ArrayArgument& given) { return given.resident != nullptr; });
    return wide && !resident ? Sharing::kMerged : Sharing::kSliced;
  }

  Sharing Confine(Confinement reason) {
    const bool unseen = !plan_.found.why_unknown.empty() && request_.has_opencl;
    plan_.one_launch |=
        reason == Confinement::kSynchronised || (reason != Confinement::kPromised && unseen);
    confinement_ = reason;
    return Sharing::kWhole;
  }

  const PlanRequest& request_;
  ArrayPlan& array_;
  DataPlan& plan_;
  ArrayFootprint& footprint_;
  Confinement confinement_ = Confinement::kNone;
};

}  // namespace

size_t FirstAlias(std::span<const Argument> arguments, size_t index) {
  const auto& array = std::get<ArrayArgument>(arguments[index]);
  const auto same = [&](const Argument& argument) {
    const auto* other = std::get_if<ArrayArgument>(&argument);
    return other != nullptr && other->data == array.data && other->bytes > 0 && array.bytes > 0 &&
           other->run_bytes == array.run_bytes && other->pitch_bytes == array.pitch_bytes &&
           other->resident == array.resident;
  };
  return static_cast<size_t>(std::ranges::find_if(arguments.first(index), same) -
                             arguments.begin());
}

DataType ElementOfArray(const Parameter& parameter, const ArrayArgument& array) {
  return parameter.type.size != 0 ? parameter.type
         : array.type.size != 0   ? array.type
                                  : DataTypeOf<char>();
}

void CheckPromises(const PlanRequest& request) {
  for (size_t i = 0; i < request.arguments.size(); ++i) {
    const auto* array = std::get_if<ArrayArgument>(&request.arguments[i]);
    if (array == nullptr) continue;
    const auto refuse_if = [&](bool senseless, std::string_view problem) {
      if (senseless) RejectArgument(request.kernel, i, problem);
    };
    const Promise promise = array->pattern;
    refuse_if(array->patterns_given > 1,
              "may have only one of PerIndex, PerGroup, Whole, Scattered and Mapped");
    refuse_if(promise == Promise::kScattered && array->mode == Mode::kIn,
              "is Scattered, which only an output may be; use Whole");
    refuse_if(promise == Promise::kMapped && (array->halo_before != 0 || array->halo_after != 0),
              "has both Halo and Mapped; widen what the function returns");
    refuse_if(promise == Promise::kMapped && !array->map, "is Mapped with an empty function");
    refuse_if((promise == Promise::kPerGroup || promise == Promise::kPerIndex) &&
                  array->elements_each == 0,
              "needs at least 1 element in PerIndex or PerGroup");
  }
}

void CheckCertainAccesses(const PlanRequest& request, const KernelFootprint& found) {
  for (size_t i = 0; i < found.arguments.size(); ++i) {
    const ArrayFootprint& footprint = found.arguments[i];
    const auto* array = std::get_if<ArrayArgument>(&request.arguments[i]);
    const auto* sum = std::get_if<ReductionArgument>(&request.arguments[i]);
    if (!footprint.certain_overrun.empty()) {
      const uint64_t element =
          array ? ElementOfArray(request.kernel.parameters[i], *array).size : sum->type.size;
      RejectArgument(request.kernel, i,
                     OverrunText(footprint, array ? array->bytes : sum->bytes, element));
    }
    if (array != nullptr && array->mode == Mode::kIn && !footprint.certain_write.empty()) {
      RejectArgument(
          request.kernel, i,
          fmt::format(
              "is an In, or a constant or temporary array, but {} writes it; pass InOut({})",
              footprint.certain_write, request.kernel.parameters[i].name));
    }
  }
}

DataPlan PlanData(const PlanRequest& request, KernelFootprint found) {
  DataPlan plan{std::move(found), request.loop.grain};
  for (size_t i = 0; i < request.arguments.size(); ++i) {
    if (!std::holds_alternative<ArrayArgument>(request.arguments[i])) continue;
    const size_t first = FirstAlias(request.arguments, i);
    const auto owns = [&](const ArrayPlan& array) { return array.parameters.front() == first; };
    ArrayPlan& array =
        first == i ? plan.arrays.emplace_back() : *std::ranges::find_if(plan.arrays, owns);
    ParameterPlanner(request, i).AddTo(array, plan.found);
  }
  if (request.loop.uncut)
    plan.why_one_device =
        "to be split, the program would have to be built for this size and offset";
  if (!plan.found.program_state.empty()) {
    plan.why_one_device = plan.found.program_state + ", so the loop is one launch on one device";
    plan.one_launch = true;
  }
  for (ArrayPlan& array : plan.arrays) {
    const Confinement confinement = SharingPlanner(request, array, plan).Decide();
    const std::string name = NameOfArray(request.kernel, array);
    if (plan.why_one_device.empty())
      plan.why_one_device = ConfinementText(name, array, confinement);
    const auto& given = std::get<ArrayArgument>(request.arguments[array.parameters.front()]);
    if (!given.exact)
      plan.report.push_back({name, AccessText(name, array, confinement, request.loop)});
  }
  return plan;
}

}  // namespace clutil::detail
