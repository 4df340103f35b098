#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "clutil/argument.hpp"

namespace clutil {

/// Evenly spaced parts of an array, which a kernel sees as one dense array of `T`. Only their bytes
/// are transferred, and the bytes between them stay untouched. Pass it to `In`, `Out` or `InOut`.
template <class T>
class View {
 public:
  using element_type = T;

  explicit View(detail::Runs runs) : runs_(runs) {}

  /// The number of elements that the kernel sees.
  size_t size() const { return runs_.count * runs_.bytes / sizeof(T); }

  detail::ArrayArgument DescribeArray() const {
    return {.type = detail::DataTypeOf<std::remove_const_t<T>>(),
            .data = runs_.first,
            .bytes = runs_.count * runs_.bytes,
            .run_bytes = runs_.bytes,
            .pitch_bytes = runs_.pitch};
  }

 private:
  detail::Runs runs_;
};

namespace detail {

template <class R>
requires std::same_as<std::remove_cvref_t<R>, View<typename std::remove_cvref_t<R>::element_type>>
inline constexpr bool kWritable<R> =
    !std::is_const_v<typename std::remove_cvref_t<R>::element_type>;

inline constexpr Range kEverything{0, UINT64_MAX};

/// Throws `Error` unless the part lies within the array. `rows` may be `kEverything`.
Runs RunsOfMatrix(const void* data, size_t count, size_t element_size, size_t row_length,
                  Range columns, Range rows);

template <class R>
concept BorrowedArray = ReadableArray<R> && std::constructible_from<std::span<ElementOf<R>>, R> &&
    (std::is_lvalue_reference_v<R> || std::is_trivially_copyable_v<R>);

}  // namespace detail

/// Some columns and rows of a matrix that is stored row by row, `row_length` elements apart.
template <detail::BorrowedArray R>
View<detail::ElementOf<R>> SubMatrix(R&& matrix, size_t row_length, Range columns,
                                     Range rows = detail::kEverything) {
  return View<detail::ElementOf<R>>(detail::RunsOfMatrix(std::data(matrix), std::size(matrix),
                                                         sizeof(detail::ElementOf<R>), row_length,
                                                         columns, rows));
}

/// One column of such a matrix.
template <detail::BorrowedArray R>
View<detail::ElementOf<R>> Column(R&& matrix, size_t row_length, size_t column) {
  return SubMatrix(matrix, row_length, {column, column + 1});
}

/// One member of every struct in an array. A member that is an array gives all its elements.
template <detail::BorrowedArray R, class Member, class Struct>
requires std::is_base_of_v<Struct, detail::ElementOf<R>>
auto Field(R&& structs, Member Struct::*member) {
  using Element = std::remove_all_extents_t<Member>;
  using T = std::conditional_t<std::is_const_v<detail::ElementOf<R>>, const Element, Element>;
  const void* first = std::size(structs) == 0 ? nullptr : &(std::data(structs)->*member);
  return View<T>({static_cast<std::byte*>(const_cast<void*>(first)), std::size(structs),
                  sizeof(Member), sizeof(detail::ElementOf<R>)});
}

}  // namespace clutil
