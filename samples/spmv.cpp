// Rows of any length. Their entries are found through `starts`, which no analysis can see, so
// `Mapped` promises which they are. The matrix stays on the devices.

#include <clutil/clutil.hpp>
#include <cmath>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <vector>

#include "kernels.hpp"
#include "matrix_market.hpp"
#include "sample.hpp"

namespace {

// Rows grow from 1 entry to 64.
samples::SparseMatrix Triangle(size_t rows) {
  samples::SparseMatrix matrix{.width = rows, .starts = {0}};
  for (size_t row = 0; row < rows; ++row) {
    for (size_t entry = 0; entry <= 64 * row / rows; ++entry) {
      matrix.columns.push_back(static_cast<uint32_t>((row + entry * entry) % rows));
    }
    matrix.starts.push_back(static_cast<uint32_t>(matrix.columns.size()));
  }
  matrix.values.assign(matrix.columns.size(), 0.5F);
  return matrix;
}

// Returns the sum of y, after checking each row against the rounding that its length allows.
double Check(const samples::SparseMatrix& matrix, const std::vector<float>& x,
             std::span<const float> y) {
  double total = 0;
  for (size_t row = 0; row < y.size(); ++row) {
    double sum = 0;
    double tolerance = std::numeric_limits<float>::min();
    for (uint32_t j = matrix.starts[row]; j < matrix.starts[row + 1]; ++j) {
      const double term = double{matrix.values[j]} * x[matrix.columns[j]];
      sum += term;
      tolerance += std::numeric_limits<float>::epsilon() * (std::abs(term) + std::abs(sum));
    }
    if (!(std::abs(y[row] - sum) <= 2 * tolerance)) {
      throw std::runtime_error("row " + std::to_string(row + 1) +
                               " is wrong, or overflows a float");
    }
    total += sum;
  }
  return total;
}

void Spmv(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const samples::SparseMatrix matrix =
      flags.input.empty() ? Triangle(flags.size) : samples::ReadMatrixMarket(flags.input);
  const clutil::Kernel spmv = runtime.Compile(kernels::kSpmv).GetKernel("spmv");
  const clutil::Array<uint32_t> starts(runtime, matrix.starts);
  const clutil::Array<uint32_t> columns(runtime, matrix.columns);
  const clutil::Array<float> values(runtime, matrix.values);
  clutil::Array<float> y(runtime, matrix.rows());
  std::vector<float> x(matrix.width);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(1 + i % 7);

  const auto entries = [&](clutil::Range rows) {
    return clutil::Range{matrix.starts[rows.begin], matrix.starts[rows.end]};
  };
  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(y.size(), spmv, starts, clutil::In(columns).Mapped(entries),
                                     clutil::In(values).Mapped(entries), x, y);
  }
  const double sum = Check(matrix, x, y.Read());
  std::cout << matrix.rows() << " x " << matrix.width << ", " << values.size()
            << " entries, sum of y: " << sum << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Multiplies a sparse matrix by the vector 1, 2, ... 7, 1, ...",
                       {.size = 1 << 19,
                        .size_means = "Rows of the matrix that is made if there is no input",
                        .largest_size = 1 << 26,
                        .input_means = "A Matrix Market file in coordinate format"},
                       Spmv);
}
