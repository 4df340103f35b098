#include "clutil/array.hpp"

#include <fmt/core.h>

#include "clutil/devices/error.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/memory/resident_array.hpp"
#include "clutil/src/process.hpp"

namespace clutil::detail {

UntypedArray::UntypedArray(const Runtime& runtime, size_t count, DataType type)
    : state_(std::make_shared<ResidentArray>(Internals::Of(runtime),
                                             SaturatedProduct(count, type.size))),
      count_(count),
      type_(type) {}

UntypedArray::Loan UntypedArray::Lend(Range elements, bool write) const {
  RefuseAfterFork();
  if (elements == kEverything) elements.end = size();
  if (elements.end < elements.begin || elements.end > size()) {
    throw Error(fmt::format("elements [{}, {}) are not among the {} of the Array", elements.begin,
                            elements.end, size()));
  }
  if (elements.empty()) return {};
  const Range bytes{elements.begin * type_.size, elements.end * type_.size};
  Loan loan{state_->host() + bytes.begin, elements.size(), state_->TryUse(bytes, write, true)};
  if (!loan.use) {
    throw Error(fmt::format("a running loop is using elements [{}, {}) of the Array; wait for it",
                            elements.begin, elements.end));
  }
  state_->BringHome(bytes);
  if (write) state_->Written(ResidentArray::kHost, bytes);
  return loan;
}

ArrayArgument UntypedArray::Describe() const {
  if (!state_) return {.type = type_};
  return {
      .type = type_, .data = state_->host(), .bytes = state_->bytes(), .resident = state_.get()};
}

}  // namespace clutil::detail
