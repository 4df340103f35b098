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

/// An array, and which of its elements each index of the loop touches. Elements are what the
/// kernel's pointer points to. Unless told otherwise, each work-item has one: an index of the split
/// dimension owns one element, row or plane.
class Access {
 public:
  explicit Access(detail::ArrayArgument array) : array_(std::move(array)) {}

  /// Each index of the split dimension owns `elements`.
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
  /// An input is also read where this many neighbouring indices own it, as far as it reaches.
  Access& Halo(uint64_t indices) { return Halo(indices, indices); }
  Access& Halo(uint64_t before, uint64_t after) {
    array_.halo_before = before;
    array_.halo_after = after;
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

/// Excludes constant elements, and temporaries that would take the results with them.
template <class R>
concept WritableArray =
    ReadableArray<R> && std::constructible_from<std::span<std::remove_const_t<ElementOf<R>>>, R>;

template <class R>
concept Input = ReadableArray<R> || LibraryArray<R>;

template <class R>
concept Output = WritableArray<R> || kWritable<R>;

template <class R>
ArrayArgument DescribeArray(ArrayArgument::Mode mode, R& array) {
  ArrayArgument described;
  if constexpr (LibraryArray<R>) {
    described = array.DescribeArray();
  } else {
    using T = std::remove_const_t<ElementOf<R>>;
    described.type = DataTypeOf<T>();
    described.data = reinterpret_cast<std::byte*>(const_cast<T*>(std::data(array)));
    described.bytes = std::size(array) * sizeof(T);
  }
  described.mode = mode;
  return described;
}

/// An argument with nothing more to be said about it.
class Described {
 public:
  explicit Described(Argument argument) : argument_(std::move(argument)) {}
  const Argument& DescribeArgument() const { return argument_; }

 private:
  Argument argument_;
};

}  // namespace detail

/// The kernel only reads this array: a contiguous range, a `View` or an `Array`.
template <detail::Input R>
Access In(R&& array) {
  detail::ArrayArgument described = detail::DescribeArray(detail::ArrayArgument::Mode::kIn, array);
  described.temporary = detail::ReadableArray<R> && !std::ranges::borrowed_range<R>;
  return Access(std::move(described));
}

/// The kernel writes every element that its indices own, and reads none first.
template <detail::Output R>
Access Out(R&& array) {
  return Access(detail::DescribeArray(detail::ArrayArgument::Mode::kOut, array));
}

/// The kernel reads and writes this array, or writes only some of it.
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
