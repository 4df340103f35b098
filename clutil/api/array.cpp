#include "clutil/array.hpp"

#include <fmt/core.h>

#include "api/internals.hpp"
#include "clutil/devices/error.hpp"
#include "devices/process.hpp"
#include "memory/resident_array.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {

Range BytesOfElements(const ArrayArgument& array, Range elements) {
  const uint64_t count = array.bytes / array.type.size;
  if (elements == kEverything) elements.end = count;
  if (elements.end < elements.begin || elements.end > count) {
    throw Error(fmt::format("elements [{}, {}) are not among the {} of the Array", elements.begin,
                            elements.end, count));
  }
  return {elements.begin * array.type.size, elements.end * array.type.size};
}

UntypedArray::UntypedArray(const Runtime& runtime, size_t count, DataType type)
    : log_(&Internals::Of(runtime)->recovery),
      state_(log_->NewArray(SaturatedProduct(count, type.size))),
      count_(count),
      type_(type) {}

UntypedArray::Loan UntypedArray::Lend(Range elements, ArrayArgument::Mode mode) const {
  RefuseAfterFork();
  const Range bytes = BytesOfElements(Describe(), elements);
  if (bytes.empty()) return {};
  elements = {elements.begin, bytes.end / type_.size};
  const bool write = mode != ArrayArgument::Mode::kIn;
  Loan loan{state_->host() + bytes.begin, elements.size(), state_->TryUse(bytes, write, true)};
  if (!loan.use) {
    throw Error(fmt::format("a running loop is using elements [{}, {}) of the Array; wait for it",
                            elements.begin, elements.end));
  }
  log_->Lend(*state_, bytes, mode);
  return loan;
}

ArrayArgument UntypedArray::Describe() const {
  if (!state_) return {.type = type_};
  return {
      .type = type_, .data = state_->host(), .bytes = state_->bytes(), .resident = state_.get()};
}

}  // namespace clutil::detail
