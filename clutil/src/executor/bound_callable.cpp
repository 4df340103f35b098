#include "clutil/src/executor/bound_callable.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>

#include "clutil/src/memory/resident_array.hpp"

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
class Dealer {
 public:
  Dealer(const Geometry& loop, Range indices, size_t threads)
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

uint64_t BoundCallable::Fetch(Range indices) const {
  uint64_t bytes = 0;
  for (const SlicedArray& array : launch_.arrays()) {
    if (array.resident() && array.read())
      bytes += array.resident()->BringHome(array.Bytes(indices));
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
    for (HostArguments& thread : threads_) thread[array.index()] = address;
  }

  Dealer dealer(launch_.loop(), indices, threads_.size());
  std::mutex mutex;
  std::exception_ptr thrown;
  team.crew.Run(threads_.size(), threads_.size(), [&](size_t thread) {
    try {
      for (Range part = team.fixed_parts ? dealer.FixedPart(thread) : dealer.Take(); !part.empty();
           part = team.fixed_parts ? Range{} : dealer.Take()) {
        function.call(part, threads_[thread].data());
      }
    } catch (...) {
      dealer.Stop();
      const std::scoped_lock lock(mutex);
      if (!thrown) thrown = std::current_exception();
    }
  });
  for (const SlicedArray& array : launch_.arrays()) Return(array, indices, !thrown);
  return thrown;
}

// Returns the address of element 0, which for a slice lies outside the copy.
std::byte* BoundCallable::Place(const SlicedArray& array, Range indices) {
  const Range bytes = array.Bytes(indices);
  const bool merged = array.scattered() && merges_;
  if (!merged && (array.usable_in_place() || bytes.empty())) return array.declared().data;
  AlignedBytes& copy = copies_[array.index()];
  const uint64_t start = RoundDown(bytes.begin, kBufferAlignment);
  if (!array.whole() || copy.empty()) {
    copy.resize(bytes.end - start);
    if (array.read() && !bytes.empty()) array.Host(bytes).PackInto(&copy[bytes.begin - start]);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(copy.data()) - start);
}

void BoundCallable::Return(const SlicedArray& array, Range indices, bool succeeded) {
  const Range bytes = array.Bytes(indices);
  if (!array.written() || bytes.empty() || (array.scattered() && merges_)) return;
  irreversible_ |= array.updated();
  if (succeeded && !array.usable_in_place()) {
    array.Host(bytes).UnpackFrom(&copies_[array.index()][bytes.begin % kBufferAlignment]);
  }
  if (ResidentArray* resident = array.resident()) {
    succeeded ? resident->Written(ResidentArray::kHost, bytes)
              : resident->Spoiled(ResidentArray::kHost, bytes);
  }
}

std::vector<std::byte> BoundCallable::Share(size_t index) {
  const ReductionArgument& reduction = *launch_.reduction(index);
  std::vector<std::byte> share(threads_[0][index], threads_[0][index] + reduction.bytes);
  for (HostArguments& thread : std::span(threads_).subspan(1)) {
    reduction.fold(share.data(), thread[index], reduction.bytes / reduction.type.size);
  }
  return share;
}

const std::byte* BoundCallable::CopyToMerge(const SlicedArray& array) const {
  return merges_ ? copies_[array.index()].data() : nullptr;
}

}  // namespace clutil::detail
