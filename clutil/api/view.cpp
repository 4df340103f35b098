#include "clutil/view.hpp"

#include <fmt/core.h>

#include "clutil/devices/error.hpp"

namespace clutil::detail {

Runs RunsOfMatrix(const void* data, size_t count, size_t element_size, size_t row_length,
                  Range columns, Range rows) {
  if (columns.empty() || columns.end > row_length) {
    throw Error(fmt::format("columns [{}, {}) are not among the {} of a row", columns.begin,
                            columns.end, row_length));
  }
  // The last row need not be stored to its end.
  const uint64_t stored = count < columns.end ? 0 : (count - columns.end) / row_length + 1;
  if (rows == kEverything) rows.end = stored;
  if (rows.end < rows.begin || rows.end > stored) {
    throw Error(fmt::format("rows [{}, {}) are not among the {} of the matrix", rows.begin,
                            rows.end, stored));
  }
  if (rows.empty()) return {};
  auto* const first = static_cast<std::byte*>(const_cast<void*>(data));
  return {first + (rows.begin * row_length + columns.begin) * element_size, rows.size(),
          columns.size() * element_size, row_length * element_size};
}

}  // namespace clutil::detail
