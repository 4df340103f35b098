#pragma once

// How a C++ callable is made to stand for a kernel.

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "clutil/argument.hpp"

namespace clutil::detail {

struct HostParameter {
  DataType type;  ///< Of the value, or of what a pointer points to.
  bool is_pointer = false;
  bool read_only = false;
};

/// A C++ callable that stands for a kernel.
struct HostFunction {
  std::vector<HostParameter> parameters;
  /// Takes the address of each argument: an array's first element, or a value's bytes.
  std::function<void(Range, std::byte* const*)> call;
};

template <PlainValue T>
struct HostValue {
  static constexpr HostParameter kParameter{DataTypeOf<T>()};
  static T At(const std::byte* address) {
    std::array<std::byte, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), address, sizeof(T));
    return std::bit_cast<T>(bytes);
  }
};

template <class T>
struct HostPointer {
  static constexpr HostParameter kParameter{DataTypeOf<std::remove_const_t<T>>(), true,
                                            std::is_const_v<T>};
  static T* At(std::byte* address) { return reinterpret_cast<T*>(address); }
};

template <class T>
struct HostArgument : HostValue<T> {};
template <class T>
struct HostArgument<T*> : HostPointer<T> {};

template <class First, class... Parameters>
requires std::is_same_v<std::remove_cvref_t<First>, Range> HostFunction
DescribeHostFunction(std::function<void(First, Parameters...)> function) {
  return {{HostArgument<std::remove_cvref_t<Parameters>>::kParameter...},
          [function = std::move(function)](Range indices, std::byte* const* addresses) {
            [&]<size_t... Index>(std::index_sequence<Index...>) {
              function(indices,
                       HostArgument<std::remove_cvref_t<Parameters>>::At(addresses[Index])...);
            }
            (std::index_sequence_for<Parameters...>());
          }};
}

}  // namespace clutil::detail
