#pragma once

#include <concepts>
#include <cstring>
#include <functional>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include "clutil/argument.hpp"

namespace clutil {

/// An array, and what is promised of it. The library finds which elements a kernel touches by
/// itself. `PerIndex`, `PerGroup`, `Mapped` and `Halo` narrow that only where it cannot bound an
/// index. Elements are what the kernel's pointer points to.
class Access {
 public:
  explicit Access(detail::ArrayArgument array) : array_(std::move(array)) {}

  /// Each index of the split dimension, such as a row, owns `elements`.
  Access& PerIndex(uint64_t elements) { return Use(Pattern::kPerIndex, elements); }
  /// Each work-group along the split dimension owns `elements`. Needs a fixed group size.
  Access& PerGroup(uint64_t elements) { return Use(Pattern::kPerGroup, elements); }
  /// Any index may touch any element. If the array is written, the loop runs on one device.
  Access& Whole() { return Use(Pattern::kWhole); }
  /// An output is written anywhere, but no work-group touches an element that another writes. The
  /// loop is still split: each device has a copy, and the bytes that changed are merged.
  Access& Scattered() { return Use(Pattern::kScattered); }
  /// `elements_of(indices)` says which elements a range of indices touches. It is called from the
  /// library's threads, one call at a time. The ranges of an output must not overlap.
  Access& Mapped(std::function<Range(Range)> elements_of) {
    array_.map = std::move(elements_of);
    return Use(Pattern::kMapped);
  }
  /// It is also read where this many neighbouring indices own it, as far as it reaches. With no
  /// other promise, each work-item owns one element.
  Access& Halo(uint64_t indices) { return Halo(indices, indices); }
  Access& Halo(uint64_t before, uint64_t after) {
    array_.halo_before = before;
    array_.halo_after = after;
    if (array_.pattern == Pattern::kNone) array_.pattern = Pattern::kPerItem;
    return *this;
  }

  detail::Argument DescribeArgument() const { return array_; }

 private:
  using Pattern = detail::ArrayArgument::Pattern;

  Access& Use(Pattern pattern, uint64_t elements_each = 0) {
    array_.pattern = pattern;
    array_.elements_each = elements_each;
    ++array_.patterns_given;
    return *this;
  }

  detail::ArrayArgument array_;
};

namespace detail {

/// An argument with nothing more to be said about it.
class Described {
 public:
  explicit Described(Argument argument) : argument_(std::move(argument)) {}
  const Argument& DescribeArgument() const { return argument_; }

 private:
  Argument argument_;
};

}  // namespace detail

/// The loop leaves this array as it is: a contiguous range, a `View` or an `Array`.
template <detail::Input R>
Access In(R&& array) {
  return Access(detail::DescribeArray(detail::ArrayArgument::Mode::kIn, std::forward<R>(array)));
}

/// The kernel writes this array. Whatever it leaves unwritten keeps its value.
template <detail::Output R>
Access Out(R&& array) {
  return Access(detail::DescribeArray(detail::ArrayArgument::Mode::kOut, array));
}

/// The kernel reads and writes this array.
template <detail::Output R>
Access InOut(R&& array) {
  return Access(detail::DescribeArray(detail::ArrayArgument::Mode::kInOut, array));
}

/// Each chunk gets a buffer of the array's size, filled with `identity`, which its work-items share
/// through atomics. The buffers are folded into `array`, element by element, with `op`, which must
/// be associative and commutative and may be called from several threads at once.
template <detail::WritableArray R, class Op, class T = detail::ElementOf<R>>
requires std::regular_invocable<const Op&, T, T> detail::Described Reduce(
    R&& array, Op op, std::type_identity_t<T> identity) {
  auto fold = [op = std::move(op), identity](std::byte* into, const std::byte* from, size_t count) {
    for (size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
      T a = identity;
      T b = identity;
      std::memcpy(&a, into + at, sizeof(T));
      std::memcpy(&b, from + at, sizeof(T));
      a = static_cast<T>(op(a, b));
      std::memcpy(into + at, &a, sizeof(T));
    }
  };
  const auto target = detail::DescribeArray(detail::ArrayArgument::Mode::kInOut, array);
  return detail::Described(detail::ReductionArgument{target.type, target.data, target.bytes,
                                                     detail::BytesOf(identity), std::move(fold)});
}

/// Room for `count` values behind a `local` pointer, in each work-group. Needs a fixed group size.
template <detail::PlainValue T>
detail::Described Local(uint64_t count) {
  return detail::Described(detail::LocalArgument{detail::DataTypeOf<T>(), count});
}

}  // namespace clutil
