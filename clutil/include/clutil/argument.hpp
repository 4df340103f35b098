#pragma once

// Plain descriptions of a kernel's arguments. The templates of the public interface only fill
// these in, so that all real work is compiled once, in the library.

#include <cstddef>
#include <cstdint>
#include <functional>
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

struct ValueArgument {
  DataType type;
  std::string bytes;
};

struct ArrayArgument {
  enum class Mode : uint8_t { kIn, kOut, kInOut };
  enum class Pattern : uint8_t { kPerItem, kPerIndex, kPerGroup, kWhole, kScattered, kMapped };

  Mode mode = Mode::kIn;
  DataType type{};
  std::byte* data = nullptr;
  uint64_t bytes = 0;      ///< As the kernel sees them.
  uint64_t run_bytes = 0;  ///< With `pitch_bytes`, the layout of a view; both 0 for other arrays.
  uint64_t pitch_bytes = 0;
  ResidentArray* resident = nullptr;  ///< Of an `Array`, whose host memory `data` then is.
  Pattern pattern = Pattern::kPerItem;
  int patterns_given = 0;
  uint64_t elements_each = 0;
  uint64_t halo_before = 0;
  uint64_t halo_after = 0;
  std::function<Range(Range)> map{};
  bool temporary = false;  ///< It ends with the statement that described it.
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

template <class T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <PlainValue T>
Argument Describe(const T& value) {
  return ValueArgument{DataTypeOf<T>(), BytesOf(value)};
}

template <class T>
requires requires(const T& wrapper) { wrapper.DescribeArgument(); }
Argument Describe(const T& wrapper) { return wrapper.DescribeArgument(); }

}  // namespace clutil::detail

namespace clutil {

/// A scalar or struct; `In`, `Out`, `InOut` or `Reduce` of an array; `Local`; or a `PerDevice`.
template <class T>
concept KernelArgument = requires(const T& argument) {
  detail::Describe(argument);
};

}  // namespace clutil
