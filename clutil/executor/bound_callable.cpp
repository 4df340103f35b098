#include "executor/bound_callable.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "memory/resident_array.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// A thread takes this part of its even share of what is left, so that dear items anywhere are
// spread in few calls,
constexpr uint64_t kGuidedDivisor = 8;
// down to this part of its share of the whole.
constexpr uint64_t kSmallestDivisor = 256;
// Parts begin at multiples of up to this many items, which suits vector loops and cache lines.
constexpr uint64_t kAlignedItems = 64;

/// Deals a range out to threads in shrinking parts.
class GuidedSplitter {
 public:
  GuidedSplitter(const Geometry& loop, Range indices, size_t threads)
      : indices_(indices), threads_(threads), next_(indices.begin) {
    const uint64_t smallest = std::max<uint64_t>(indices.size() / (threads * kSmallestDivisor), 1);
    const uint64_t aligned =
        loop.dimensions == 1 ? std::min(kAlignedItems, std::bit_floor(smallest)) : 1;
    unit_ = loop.has_group() ? loop.group[loop.split()] : aligned;
    smallest_ = threads == 1 ? indices.size() : smallest;
  }

  /// Empty when none is left.
  Range Take() {
    Range part{next_, 0};
    do {
      const Range rest{part.begin, indices_.end};
      part = Front(rest,
                   RoundUp(std::max(rest.size() / (threads_ * kGuidedDivisor), smallest_), unit_));
    } while (!part.empty() && !next_.compare_exchange_weak(part.begin, part.end));
    return part;
  }
  void Stop() { next_ = indices_.end; }

  Range FixedPart(size_t thread) const {
    const uint64_t size = RoundUp(DivideRoundingUp(indices_.size(), threads_), unit_);
    return Front({indices_.begin + thread * size, indices_.end}, size);
  }

 private:
  Range indices_;
  size_t threads_;
  uint64_t unit_;
  uint64_t smallest_;
  std::atomic<uint64_t> next_;
};

}  // namespace

HostArguments::HostArguments(const Launch& launch)
    : addresses_(launch.arguments().size()), own_(addresses_.size()) {
  for (size_t i = 0; i < own_.size(); ++i) {
    const Argument& argument = launch.arguments()[i];
    const auto fill = [&](std::string_view value, uint64_t count) {
      own_[i].resize(count * value.size());
      for (uint64_t k = 0; k < count; ++k)
        std::memcpy(&own_[i][k * value.size()], value.data(), value.size());
    };
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      fill(value->bytes, 1);
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      own_[i].resize(SaturatedProduct(local->count, local->type.size));
    } else if (const ReductionArgument* reduction = launch.reduction(i)) {
      fill(reduction->identity, reduction->bytes / reduction->type.size);
    }
    addresses_[i] = own_[i].data();
  }
}

uint64_t BoundCallable::Fetch(Range indices, Deadline deadline) const {
  uint64_t bytes = 0;
  for (const SlicedArray& array : launch_.arrays()) {
    if (array.resident()) bytes += array.resident()->BringHome(array.Touched(indices), deadline);
  }
  return bytes;
}

std::exception_ptr BoundCallable::Run(const HostFunction& function, Range indices,
                                      const Team& team) {
  copies_.resize(launch_.arguments().size());
  merges_ |= indices != indices_;
  threads_.clear();
  while (threads_.size() < std::min<uint64_t>(team.threads, indices.size()))
    threads_.emplace_back(launch_);
  for (const SlicedArray& array : launch_.arrays()) {
    std::byte* const address = Place(array, indices);
    for (HostArguments& thread : threads_) {
      for (const size_t index : array.plan().parameters) thread[index] = address;
    }
  }

  GuidedSplitter splitter(launch_.loop(), indices, threads_.size());
  const auto run = [&](size_t thread) {
    try {
      for (Range part = team.fixed_parts ? splitter.FixedPart(thread) : splitter.Take();
           !part.empty(); part = team.fixed_parts ? Range{} : splitter.Take()) {
        function.call(part, threads_[thread].data());
      }
    } catch (...) {
      splitter.Stop();
      throw;
    }
  };
  std::exception_ptr thrown;
  try {
    InParallel(threads_.size(), std::ref(run));
  } catch (...) {
    thrown = std::current_exception();
  }
  for (const SlicedArray& array : launch_.arrays()) Return(array, indices, !thrown);
  return thrown;
}

// Returns the address of element 0, which for a slice lies outside the copy.
std::byte* BoundCallable::Place(const SlicedArray& array, Range indices) {
  const Range bytes = array.Span(indices);
  const bool merged = array.merged() && merges_;
  if (bytes.empty() || (!merged && array.usable_in_place(/*by_opencl=*/false)))
    return array.declared().data;
  AlignedBytes& copy = copies_[array.index()];
  const uint64_t start = RoundDown(bytes.begin, kBufferAlignment);
  if (!array.whole() || copy.empty()) {
    copy.resize(bytes.end - start);
    const auto lock = array.Host(bytes).Lock();
    for (const Range part : array.read() ? array.Touched(indices) : RangeSet())
      array.Host(part).PackInto(&copy[part.begin - start]);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(copy.data()) - start);
}

void BoundCallable::Return(const SlicedArray& array, Range indices, bool succeeded) {
  const RangeSet bytes = array.Writes(indices);
  if (bytes.empty() || (array.merged() && merges_)) return;
  irreversible_ |= array.updated();
  if (succeeded && !array.usable_in_place(/*by_opencl=*/false)) {
    const uint64_t start = RoundDown(array.Span(indices).begin, kBufferAlignment);
    const auto lock = array.Host({}).Lock();
    for (const Range part : bytes)
      array.Host(part).UnpackFrom(&copies_[array.index()][part.begin - start]);
  }
  if (array.resident()) array.resident()->Written(ResidentArray::kHost, bytes);
}

std::vector<std::byte> BoundCallable::Share(size_t index) {
  const ReductionArgument& reduction = *launch_.reduction(index);
  std::vector<std::byte> share(threads_[0][index], threads_[0][index] + reduction.bytes);
  for (HostArguments& thread : std::span(threads_).subspan(1)) {
    reduction.fold(share.data(), thread[index], reduction.bytes / reduction.type.size);
  }
  return share;
}

const std::byte* BoundCallable::CopyToMerge(const SlicedArray& array, uint64_t byte) const {
  return merges_ ? &copies_[array.index()][byte - RoundDown(array.extent().begin, kBufferAlignment)]
                 : nullptr;
}

}  // namespace clutil::detail
