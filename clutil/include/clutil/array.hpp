#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "clutil/argument.hpp"
#include "clutil/runtime.hpp"
#include "clutil/view.hpp"

namespace clutil {
namespace detail {

class RecoveryLog;

/// Throws `Error` unless the elements, which may be `kEverything`, are among those of the `Array`.
Range BytesOfElements(const ArrayArgument& array, Range elements);

/// `Array` without its type.
class UntypedArray {
 public:
  /// Elements that the host may use for as long as `use` lives.
  struct Loan {
    void* data;
    size_t count;
    std::shared_ptr<void> use;
  };

  UntypedArray(const Runtime& runtime, size_t count, DataType type);

  size_t size() const { return state_ ? count_ : 0; }
  /// With `kOut`, the host must write all of them, and nothing is downloaded.
  Loan Lend(Range elements, ArrayArgument::Mode mode) const;
  ArrayArgument Describe() const;

 private:
  RecoveryLog* log_;
  std::shared_ptr<ResidentArray> state_;  // null once moved from
  size_t count_;
  DataType type_;
};

}  // namespace detail

/// The host's access to an `Array`, for as long as this object or a copy lives.
template <class T>
class HostView : public std::span<T> {
 public:
  explicit HostView(detail::UntypedArray::Loan loan)
      : std::span<T>(static_cast<T*>(loan.data), loan.count), use_(std::move(loan.use)) {}

 private:
  std::shared_ptr<void> use_;
};

/// An array that stays on the devices between loops. The library tracks which parts are current
/// where, and moves only what a chunk or the host lacks. What is lost with a device is
/// worked out again. It keeps its runtime alive.
template <detail::PlainValue T>
class Array {
 public:
  /// `count` elements whose bytes are zero.
  Array(const Runtime& runtime, size_t count) : array_(runtime, count, detail::DataTypeOf<T>()) {}
  Array(const Runtime& runtime, std::span<const T> contents) : Array(runtime, contents.size()) {
    if (!contents.empty()) std::memcpy(Write().data(), contents.data(), contents.size_bytes());
  }
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;

  size_t size() const { return array_.size(); }

  /// Brings elements home to be read. A loop that would write them meanwhile throws `Error`.
  HostView<const T> Read(Range elements = detail::kEverything) const {
    return HostView<const T>(array_.Lend(elements, detail::ArrayArgument::Mode::kIn));
  }
  /// Brings elements home to be read and changed, and drops the devices' copies of them. A loop
  /// that would touch them meanwhile throws `Error`.
  HostView<T> Write(Range elements = detail::kEverything) {
    return HostView<T>(array_.Lend(elements, detail::ArrayArgument::Mode::kInOut));
  }

  detail::ArrayArgument DescribeArray() const { return array_.Describe(); }

 private:
  detail::UntypedArray array_;
};

namespace detail {

template <class T>
inline constexpr bool kWritable<Array<T>&> = true;

}  // namespace detail
}  // namespace clutil
