#include "stream/tape_buffer.hpp"

namespace clutil::detail::stream {
namespace {

// Batches of one size differ by what is left over, which this fraction more usually covers.
constexpr uint64_t kSlackDivisor = 8;

}  // namespace

void TapeBuffer::Reserve(uint64_t items) {
  borrowed_.reset();
  const uint64_t ample = items + items / kSlackDivisor;
  if (resident_) {
    if (!array_ || array_->size() < items) array_.emplace(runtime_, ample, type_);
  } else if (host_.size() < items * type_.size) {
    host_.resize(ample * type_.size);
  }
}

HostView<std::byte> TapeBuffer::Lend(Range items, bool write) const {
  using Mode = ArrayArgument::Mode;
  UntypedArray::Loan loan = resident_
                                ? array_->Lend(items, write ? Mode::kInOut : Mode::kIn)
                                : UntypedArray::Loan{Describe().data + items.begin * type_.size};
  loan.count = items.size() * type_.size;
  return HostView<std::byte>(std::move(loan));
}

ArrayArgument TapeBuffer::Describe() const {
  if (resident_) return array_->Describe();
  const std::span<const std::byte> memory =
      borrowed_.value_or(std::span(host_.data(), host_.size()));
  return {.type = type_, .data = const_cast<std::byte*>(memory.data()), .bytes = memory.size()};
}

}  // namespace clutil::detail::stream
