#include <algorithm>
#include <stdexcept>

#include "devices/files.hpp"
#include "fuzz/fuzz.hpp"
#include "samples/matrix_market.hpp"

void Fuzz(std::string_view input) {
  static const clutil::detail::TemporaryFolder folder;
  clutil::detail::WriteFile(folder.path() / "m.mtx", input);
  try {
    const samples::SparseMatrix matrix = samples::ReadMatrixMarket(folder.path() / "m.mtx");
    Require(matrix.starts.back() == matrix.values.size());
    Require(std::ranges::all_of(matrix.columns, [&](size_t i) { return i < matrix.width; }));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): refused
  }
}
