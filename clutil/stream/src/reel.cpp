#include "clutil/stream/src/reel.hpp"

namespace clutil::detail::stream {
namespace {

// Batches of one size differ by what is left over, which this fraction more usually covers.
constexpr uint64_t kSlackDivisor = 8;

}  // namespace

void Reel::Reserve(uint64_t items) {
  borrowed_.reset();
  const uint64_t ample = items + items / kSlackDivisor;
  if (resident_) {
    if (!array_ || array_->size() < items) array_.emplace(runtime_, ample, type_);
  } else if (host_.size() < items * type_.size) {
    host_.reserve(ample * type_.size);
    host_.resize(ample * type_.size);
  }
}

HostView<std::byte> Reel::Lend(Range items, bool write) const {
  UntypedArray::Loan loan = resident_
                                ? array_->Lend(items, write)
                                : UntypedArray::Loan{Describe().data + items.begin * type_.size};
  loan.count = items.size() * type_.size;
  return HostView<std::byte>(std::move(loan));
}

ArrayArgument Reel::Describe() const {
  if (resident_) return array_->Describe();
  const std::span<const std::byte> memory = borrowed_.value_or(host_);
  return {.type = type_, .data = const_cast<std::byte*>(memory.data()), .bytes = memory.size()};
}

}  // namespace clutil::detail::stream
