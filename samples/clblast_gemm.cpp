// A body that calls another library on the chunk's queue: CLBlast multiplies a band of rows.

#include <clblast.h>

#include <clutil/clutil.hpp>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>

#include "product.hpp"
#include "sample.hpp"

namespace {

void Gemm(const clutil::Runtime& runtime, const samples::Flags& flags) {
  samples::Product product(flags.size);
  const size_t n = product.n;
  const clutil::PerDevice b([&](const clutil::Device& device) {
    return clutil::Buffer(device, n * n * sizeof(float), product.b.data());
  });

  const auto body = [&](const clutil::Chunk& chunk) {
    const size_t rows = chunk.range().size();
    const std::span band = std::span(product.c).subspan(chunk.range().begin * n, rows * n);
    const clutil::Buffer a(chunk.device(), band.size_bytes(), &product.a[chunk.range().begin * n]);
    const clutil::Buffer c(chunk.device(), band.size_bytes(), band.data());
    cl_command_queue queue = chunk.queue();
    const clblast::StatusCode status = clblast::Gemm(
        clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, rows, n, n,
        1.0F, a.get(), 0, n, b[chunk.device()].get(), 0, n, 0.0F, c.get(), 0, n, &queue);
    if (status != clblast::StatusCode::kSuccess) {
      throw std::runtime_error("CLBlast failed with " + std::to_string(static_cast<int>(status)));
    }
    clutil::Queue(queue).Read(c, std::as_writable_bytes(band));
  };
  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(runtime, clutil::Loop(n).Named("gemm"), body);
  }
  samples::Require(product.IsRight());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Runs CLBlast on all devices.",
                       {.size = 768, .size_means = "Rows and columns", .largest_size = 32768},
                       Gemm);
}
