// A regular loop with work-groups and local memory: a row of c needs its row of a, and all of b.

#include <clutil/clutil.hpp>
#include <iostream>

#include "kernels.hpp"
#include "product.hpp"
#include "sample.hpp"

namespace {

constexpr uint64_t kTile = 16;

void Matmul(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel matmul = runtime.Compile(kernels::kMatmul).GetKernel("matmul");
  samples::Product product(flags.size);
  const clutil::Loop loop = clutil::Loop(product.n, product.n).WorkGroup(kTile, kTile);

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(
        flags.Scheduled(loop), matmul, clutil::In(product.a), clutil::In(product.b).Whole(),
        clutil::Out(product.c), static_cast<cl_uint>(product.n),
        clutil::Local<float>(kTile * kTile), clutil::Local<float>(kTile * kTile));
  }
  samples::Require(product.IsRight());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Multiplies two square matrices on all devices.",
                       {.size = 768, .size_means = "Rows and columns", .largest_size = 32768},
                       Matmul);
}
