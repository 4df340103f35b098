#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace samples {

/// Compressed rows: row r has the entries from `starts[r]` to `starts[r + 1]`.
struct SparseMatrix {
  size_t width = 0;
  std::vector<uint32_t> starts;
  std::vector<uint32_t> columns;
  std::vector<float> values;

  size_t rows() const { return starts.size() - 1; }
};

/// Reads the coordinate format: real, integer or pattern; general, symmetric or skew-symmetric. It
/// may have 2^28 rows and columns, and 2^30 entries. Errors give the file, the line and the cause.
SparseMatrix ReadMatrixMarket(const std::filesystem::path& path);

}  // namespace samples
