#include "launch/sliced_array.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/type_check.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// Chunks are not known in advance. Trying this many finds nearly every faulty map before anything
// runs, on any number of devices.
constexpr uint64_t kTrialChunks = 16;

}  // namespace

SlicedArray::SlicedArray(const ArrayPlan& plan, const PlanRequest& request, Locks& locks)
    : plan_(plan),
      kernel_(request.kernel),
      arguments_(request.arguments),
      loop_(request.loop),
      locks_(locks),
      index_(plan.parameters.front()) {
  for (const size_t i : plan.parameters) {
    // A `constant` parameter limits the size of the buffer for all.
    if (kernel_.parameters[i].kind == Parameter::Kind::kConstant) index_ = i;
    size_bytes_ = std::max(size_bytes_, Given(i).bytes);
    alignment_ =
        std::max<uint64_t>(alignment_, ElementOfArray(kernel_.parameters[i], Given(i)).alignment);
  }
  element_ = ElementOfArray(parameter(), declared());
  if (loop_.empty()) return;
  extent_ = {0, size_bytes_};
  extent_ = Around(loop_.indices());
  all_writes_ = Hull(Writes(loop_.indices()));
  if (!plan.mapped_writes.empty() && !whole()) outputs_ = std::make_unique<RangeClaims>();
  if (outputs_ || !plan.mapped_reads.empty()) SampleMap();
}

bool SlicedArray::usable_in_place(bool by_opencl) const {
  const ArrayArgument& array = declared();
  const uint64_t alignment = std::max(alignment_, by_opencl ? plan_.footprint.alignment : 1);
  return array.run_bytes == array.pitch_bytes && !plan_.scratch &&
         reinterpret_cast<uintptr_t>(array.data) % alignment == 0;
}

void SlicedArray::SampleMap() const {
  const Range all = loop_.indices();
  const uint64_t step = RoundUp(DivideRoundingUp(all.size(), kTrialChunks), loop_.grain);
  for (uint64_t begin = all.begin; begin < all.end; begin += step) {
    const Range indices{begin, std::min(all.end, begin + step)};
    outputs_ ? ClaimOutput(Writes(indices)) : static_cast<void>(Around(indices));
  }
  ReleaseOutputs();
}

Range SlicedArray::Mapped(size_t index, Range indices) const {
  const ArrayArgument& array = Given(index);
  const uint64_t element = ElementOfArray(kernel_.parameters[index], array).size;
  const std::scoped_lock lock(locks_.maps);
  const Range elements = array.map(indices);
  const auto reject = [&](std::string_view flaw) {
    RejectArgument(kernel_, index,
                   fmt::format("maps indices [{}, {}) to elements [{}, {}), {}", indices.begin,
                               indices.end, elements.begin, elements.end, flaw));
  };
  if (elements.end < elements.begin) reject("which run backwards");
  if (elements.empty()) return {};
  if (elements.end > array.bytes / element)
    reject(fmt::format("but the array has {}", array.bytes / element));
  const Range bytes{elements.begin * element, elements.end * element};
  if (Hull(bytes, extent_) != extent_)
    reject("which are not among those it gives for the whole loop");
  return bytes;
}

RangeSet SlicedArray::Writes(Range indices) const {
  RangeSet bytes = whole() ? SetOf(HullOf(plan_.footprint.writes, indices))
                           : BytesOf(plan_.footprint.writes, indices);
  for (const size_t i : plan_.mapped_writes) Insert(bytes, Mapped(i, indices));
  return whole() ? SetOf(Hull(bytes)) : bytes;
}

RangeSet SlicedArray::Touched(Range indices) const {
  if (whole()) return SetOf(extent_);
  RangeSet bytes = BytesOf(plan_.footprint.reads, indices);
  if (written()) bytes = Union(bytes, Writes(indices));
  for (const size_t i : plan_.mapped_reads) {
    if (std::ranges::count(plan_.mapped_writes, i) == 0) Insert(bytes, Mapped(i, indices));
  }
  return bytes;
}

Range SlicedArray::Around(Range indices) const {
  Range bytes =
      Hull(HullOf(plan_.footprint.reads, indices), HullOf(plan_.footprint.writes, indices));
  for (const size_t i : plan_.mapped_writes) bytes = Hull(bytes, Mapped(i, indices));
  for (const size_t i : plan_.mapped_reads) {
    if (std::ranges::count(plan_.mapped_writes, i) == 0) bytes = Hull(bytes, Mapped(i, indices));
  }
  return bytes;
}

Range SlicedArray::Span(Range indices) const { return whole() ? extent_ : Around(indices); }

void SlicedArray::ClaimOutput(const RangeSet& written) const {
  const auto taken = [&](Range part) { return !outputs_->TryClaim(part); };
  const auto clash = outputs_ ? std::ranges::find_if(written, taken) : written.end();
  if (clash == written.end()) return;
  const Range bytes = *clash;
  RejectArgument(
      kernel_, plan_.mapped_writes.front(),
      fmt::format("is an output whose Mapped ranges overlap between chunks, within elements "
                  "[{}, {}); give each index its own elements, or use Reduce or Whole",
                  bytes.begin / element_.size, bytes.end / element_.size));
}

void SlicedArray::ReleaseOutputs() const {
  if (outputs_) outputs_->Release(extent_);
}

}  // namespace clutil::detail
