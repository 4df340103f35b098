// A kernel with a variant for each kind of device. A row of c needs its row of a, and all of b.

#include <clutil/clutil.hpp>
#include <iostream>

#include "kernels.hpp"
#include "product.hpp"
#include "sample.hpp"

namespace {

using clutil::DeviceType, clutil::Variant;

void Matmul(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Program program = runtime.Compile(kernels::kMatmul);
  const clutil::Kernel matmul = runtime.Combine(
      "matmul", {Variant("tiled", program, "tiled")
                     .Options("-DSIDE=16")
                     .WorkGroup(16, 16)
                     .Only(DeviceType::kGpu),
                 Variant("blocked", program, "blocked").Tile(16, 4).Only(DeviceType::kCpu),
                 Variant("plain", program, "plain")});
  samples::Product product(flags.size);

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor({product.n, product.n}, matmul, product.a, product.b,
                                     product.c, static_cast<cl_uint>(product.n));
  }
  samples::Require(product.IsRight());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Multiplies two square matrices on all devices.",
                       {.size = 1024, .size_means = "Rows and columns", .largest_size = 32768},
                       Matmul);
}
