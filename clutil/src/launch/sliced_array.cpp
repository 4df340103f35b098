#include "clutil/src/launch/sliced_array.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/src/launch/type_check.hpp"

namespace clutil::detail {
namespace {

// Chunks are not known in advance. Trying this many finds nearly every faulty map before anything
// runs, on any number of devices.
constexpr uint64_t kTrialChunks = 16;

}  // namespace

SlicedArray::SlicedArray(const ArrayArgument& array, const Signature& kernel, size_t index,
                         const Geometry& loop, std::mutex& map_mutex)
    : array_(array),
      kernel_(kernel),
      index_(index),
      loop_(loop),
      map_mutex_(map_mutex),
      element_(parameter().type.size != 0 ? parameter().type : array.type),
      count_(array.bytes / element_.size) {
  CheckPattern();
  if (loop.empty()) return;
  CheckLength();
  extent_ = {0, array.bytes};
  extent_ = Bytes(loop.indices());
  if (!mapped()) return;
  if (written()) outputs_ = std::make_unique<Claims>();
  SampleMap();
}

void SlicedArray::CheckPattern() const {
  if (array_.patterns_given > 1)
    Reject("may have only one of PerIndex, PerGroup, Whole, Scattered and Mapped");
  if (scattered() && !written()) Reject("is Scattered, which only an output may be; use Whole");
  if (has_halo() && written()) {
    Reject("has a Halo, which only an In may have; write to a second array");
  }
  if (mapped() && has_halo()) Reject("has both Halo and Mapped; widen what the function returns");
  if (mapped() && !array_.map) Reject("is Mapped with an empty function");
  if ((per_group() || array_.pattern == Pattern::kPerIndex) && array_.elements_each == 0) {
    Reject("needs at least 1 element in PerIndex or PerGroup");
  }
}

void SlicedArray::CheckLength() const {
  if (whole() || mapped()) return;
  const uint64_t needed = Owned(loop_.indices()).end;
  if (needed == UINT64_MAX) Reject("needs so many elements that their count overflows");
  if (needed > count_) {
    Reject(
        fmt::format("needs {} elements for this loop but has {}; pass a longer array, or say "
                    "how it is used with PerIndex, PerGroup, Mapped or Whole",
                    needed, count_));
  }
}

void SlicedArray::SampleMap() const {
  const Range all = loop_.indices();
  const uint64_t step = RoundUp(DivideRoundingUp(all.size(), kTrialChunks), loop_.grain);
  for (uint64_t begin = all.begin; begin < all.end; begin += step) {
    ClaimOutput(Bytes({begin, std::min(all.end, begin + step)}));
  }
  ReleaseOutputs();
}

Range SlicedArray::Owned(Range indices) const {
  uint64_t each = array_.elements_each;
  if (per_group()) {
    const uint64_t group = loop_.group[loop_.split()];
    indices = {(std::max(indices.begin, loop_.first) - loop_.first) / group,
               DivideRoundingUp(indices.end - loop_.first, group)};
  } else if (array_.pattern == Pattern::kPerItem) {
    each = loop_.items_per_index();
  }
  return {SaturatedProduct(indices.begin, each), SaturatedProduct(indices.end, each)};
}

Range SlicedArray::Mapped(Range indices) const {
  const std::scoped_lock lock(map_mutex_);
  const Range elements = array_.map(indices);
  const auto reject = [&](std::string_view flaw) {
    Reject(fmt::format("maps indices [{}, {}) to elements [{}, {}), {}", indices.begin, indices.end,
                       elements.begin, elements.end, flaw));
  };
  if (elements.end < elements.begin) reject("which run backwards");
  if (elements.empty()) return {};
  if (elements.end > count_) reject(fmt::format("but the array has {}", count_));
  if (elements.begin * element_.size < extent_.begin ||
      elements.end * element_.size > extent_.end) {
    reject("which are not among those it gives for the whole loop");
  }
  return elements;
}

Range SlicedArray::Bytes(Range indices) const {
  if (whole()) return {0, array_.bytes};
  const Range elements = mapped()
                             ? Mapped(indices)
                             : Owned({indices.begin - std::min(indices.begin, array_.halo_before),
                                      SaturatedSum(indices.end, array_.halo_after)});
  return {elements.begin * element_.size, std::min(elements.end, count_) * element_.size};
}

void SlicedArray::ClaimOutput(Range bytes) const {
  if (!outputs_ || outputs_->TryClaim(bytes)) return;
  Reject(
      fmt::format("is an output whose Mapped ranges overlap between chunks, within elements "
                  "[{}, {}); give each index its own elements, or use Reduce or Whole",
                  bytes.begin / element_.size, bytes.end / element_.size));
}

void SlicedArray::ReleaseOutputs() const {
  if (outputs_) outputs_->Release(extent_);
}

void SlicedArray::Reject(std::string_view problem) const {
  RejectArgument(kernel_, index_, problem);
}

}  // namespace clutil::detail
