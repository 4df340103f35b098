// A kernel with a C++ variant, which shares the loop with any GPUs, and needs no OpenCL platform.

#include "pricing.hpp"

#include <clutil/clutil.hpp>
#include <iostream>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

using clutil::Variant, samples::Portfolio;

void Pricing(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel price =
      runtime.Combine("price", {Variant("c++", samples::Price),
                                Variant("opencl", runtime.Compile(kernels::kPricing), "price")});
  Portfolio options(flags.size);

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(flags.size, price, options.spot, options.strike, options.years,
                                     options.call, Portfolio::kRate, Portfolio::kVolatility);
  }
  samples::Require(options.IsRight());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Prices options on all devices.",
                       {.size = 1 << 23, .size_means = "Options", .needs_opencl = false}, Pricing);
}
