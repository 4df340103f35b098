#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace clutil::detail {

enum class Number : uint8_t { kNone, kSigned, kUnsigned, kFloat };

/// The shape of a C++ or OpenCL C type, as far as passing it to a kernel is concerned.
struct DataType {
  size_t size = 0;  ///< 0 if unknown, as for `void`.
  size_t alignment = 1;
  Number number = Number::kNone;  ///< Of a scalar, or of a vector's lanes. `kNone` for a struct.
  size_t lane_size = 0;

  friend bool operator==(const DataType&, const DataType&) = default;
};

template <class T>
constexpr DataType DataTypeOf() {
  if constexpr (std::is_enum_v<T>) {
    return DataTypeOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    constexpr Number kInteger = std::is_signed_v<T> ? Number::kSigned : Number::kUnsigned;
    return {sizeof(T), alignof(T), std::is_integral_v<T> ? kInteger : Number::kFloat, sizeof(T)};
  } else if constexpr (std::is_union_v<T> && requires { T::s[0]; }) {  // cl_float4 and its kin
    constexpr DataType kLane = DataTypeOf<std::remove_extent_t<decltype(T::s)>>();
    return {sizeof(T), alignof(T), kLane.number, kLane.size};
  } else {
    return {sizeof(T), alignof(T)};
  }
}

}  // namespace clutil::detail
