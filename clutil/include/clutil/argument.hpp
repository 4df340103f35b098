#pragma once

// Plain descriptions of a kernel's arguments. The templates of the public interface only fill
// these in, so that all real work is compiled once, in the library.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <variant>

#include "clutil/devices/data_type.hpp"
#include "clutil/devices/device.hpp"
#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

class ResidentArray;

/// `count` runs of so many `bytes`, each `pitch` bytes after the one before.
struct Runs {
  std::byte* first = nullptr;
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t pitch = 0;
};

struct ArrayArgument {
  enum class Mode : uint8_t { kIn, kOut, kInOut, kUnstated };
  enum class Pattern : uint8_t {
    kNone,
    kPerItem,
    kPerIndex,
    kPerGroup,
    kWhole,
    kScattered,
    kMapped
  };

  Mode mode = Mode::kIn;
  DataType type{};  ///< Of no size for a null pointer.
  std::byte* data = nullptr;
  uint64_t bytes = 0;      ///< As the kernel sees them.
  uint64_t run_bytes = 0;  ///< With `pitch_bytes`, the layout of a view; both 0 for other arrays.
  uint64_t pitch_bytes = 0;
  ResidentArray* resident = nullptr;  ///< Of an `Array`, whose host memory `data` then is.
  Pattern pattern = Pattern::kNone;
  int patterns_given = 0;
  uint64_t elements_each = 0;
  uint64_t halo_before = 0;
  uint64_t halo_after = 0;
  std::function<Range(Range)> map{};
  bool temporary = false;  ///< It ends with the statement that described it.
  bool awaited = false;    ///< Of an `Array` that the host is about to read.
  bool exact = false;  ///< The library wrote the kernel, so the mode and pattern are its footprint.
};

struct ValueArgument {
  DataType type;
  std::string bytes;
  /// Something like a `std::array` is an array instead if the kernel takes a pointer.
  std::optional<ArrayArgument> as_array{};
};

struct ReductionArgument {
  DataType type;
  std::byte* data = nullptr;
  uint64_t bytes = 0;
  std::string identity;
  /// Replaces each of `count` values at `into` by `op` of itself and the one at `from`.
  std::function<void(std::byte* into, const std::byte* from, size_t count)> fold;
};

struct LocalArgument {
  DataType type;
  uint64_t count = 0;
};

struct PerDeviceArgument {
  enum class Holds : uint8_t { kValue, kBuffer, kImage, kAnyMemory, kSampler };

  Holds holds = Holds::kValue;
  DataType type;
  /// The bytes to give to `clSetKernelArg` on that device.
  std::function<std::string(const Device&)> bytes;
};

using Argument =
    std::variant<ValueArgument, ArrayArgument, ReductionArgument, LocalArgument, PerDeviceArgument>;

/// Can be passed to a kernel as its bytes.
template <class T>
concept PlainValue = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                     !std::is_null_pointer_v<T> && !std::is_array_v<T>;

template <class R>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>;

template <class R>
concept ReadableArray = PlainValue<std::remove_const_t<ElementOf<R>>> && requires(R& array) {
  std::size(array);
};

/// A `View` or an `Array`.
template <class R>
concept LibraryArray = requires(R& array) {
  array.DescribeArray();
};

/// Whether a `LibraryArray`, passed as an `R&&`, may be an output.
template <class R>
inline constexpr bool kWritable = false;

/// Excludes constant elements, and temporaries that would take the results with them.
template <class R>
concept WritableArray =
    ReadableArray<R> && std::constructible_from<std::span<std::remove_const_t<ElementOf<R>>>, R>;

template <class R>
concept Input = ReadableArray<R> || LibraryArray<R>;

template <class R>
concept Output = WritableArray<R> || kWritable<R>;

template <class T>
concept Wrapper = requires(const T& wrapper) {
  wrapper.DescribeArgument();
};

template <class T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class R>
ArrayArgument DescribeArray(ArrayArgument::Mode mode, R&& array) {
  ArrayArgument described;
  if constexpr (LibraryArray<R>) {
    described = array.DescribeArray();
  } else {
    using T = std::remove_const_t<ElementOf<R>>;
    described.type = DataTypeOf<T>();
    described.data = reinterpret_cast<std::byte*>(const_cast<T*>(std::data(array)));
    described.bytes = std::size(array) * sizeof(T);
    described.temporary = !std::is_lvalue_reference_v<R> && !std::ranges::borrowed_range<R>;
  }
  described.mode = mode;
  return described;
}

/// No device takes a larger argument by value.
inline constexpr size_t kLargestValue = 1 << 15;

template <class T>
Argument Describe(T&& argument) {
  using Type = std::remove_cvref_t<T>;
  if constexpr (Wrapper<Type>) {
    return argument.DescribeArgument();
  } else if constexpr (std::is_null_pointer_v<Type>) {
    return ArrayArgument{};
  } else if constexpr (Input<T>) {
    constexpr auto kMode = Output<T> ? ArrayArgument::Mode::kUnstated : ArrayArgument::Mode::kIn;
    ArrayArgument array = DescribeArray(kMode, static_cast<T&&>(argument));
    if constexpr (PlainValue<Type> && ReadableArray<T> && !std::ranges::borrowed_range<Type> &&
                  sizeof(Type) <= kLargestValue) {
      return ValueArgument{DataTypeOf<Type>(), BytesOf(argument), std::move(array)};
    } else {
      return array;
    }
  } else {
    return ValueArgument{DataTypeOf<Type>(), BytesOf(argument)};
  }
}

}  // namespace clutil::detail

namespace clutil {

/// A scalar or struct; an array, bare or in `In`, `Out`, `InOut` or `Reduce`; `nullptr`; `Local`;
/// or a `PerDevice`.
template <class T>
concept KernelArgument = detail::PlainValue<std::remove_cvref_t<T>> || detail::Input<T> ||
    detail::Wrapper<std::remove_cvref_t<T>> || std::is_null_pointer_v<std::remove_cvref_t<T>>;

}  // namespace clutil
