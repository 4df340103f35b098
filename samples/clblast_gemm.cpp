// A body that calls another library on the chunk's queue: CLBlast multiplies a band of rows, in
// Arrays that stay on the devices.

#include <clblast.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <iostream>
#include <stdexcept>
#include <string>

#include "product.hpp"
#include "sample.hpp"

namespace {

void Gemm(const clutil::Runtime& runtime, const samples::Flags& flags) {
  samples::Product product(flags.size);
  const size_t n = product.n;
  const clutil::Array<float> a(runtime, product.a), b(runtime, product.b);
  clutil::Array<float> c(runtime, n * n);

  const auto body = [&](clutil::Chunk& chunk) {
    const clutil::Range band{chunk.range().begin * n, chunk.range().end * n};
    const clutil::DeviceView left = chunk.Read(a, band), right = chunk.Read(b);
    const clutil::DeviceView result = chunk.Write(c, band);
    cl_command_queue queue = chunk.queue();
    const clblast::StatusCode status =
        clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo,
                      chunk.range().size(), n, n, 1.0F, left.buffer, left.offset, n, right.buffer,
                      right.offset, n, 0.0F, result.buffer, result.offset, n, &queue);
    if (status != clblast::StatusCode::kSuccess) {
      throw std::runtime_error("CLBlast failed with " + std::to_string(static_cast<int>(status)));
    }
  };
  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(runtime, clutil::Loop(n).Named("gemm"), body);
  }
  std::ranges::copy(c.Read(), product.c.begin());
  samples::Require(product.IsRight());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Runs CLBlast on all devices.",
                       {.size = 768, .size_means = "Rows and columns", .largest_size = 32768},
                       Gemm);
}
