// A regular loop that is bound by memory: y += a * x.

#include <algorithm>
#include <clutil/clutil.hpp>
#include <iostream>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

void Saxpy(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel saxpy = runtime.Compile(kernels::kSaxpy).GetKernel("saxpy");
  std::vector<float> x(flags.size);
  std::vector<float> y(flags.size);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 1000);

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::ranges::fill(y, 1.0F);
    std::cout << clutil::ParallelFor(x.size(), saxpy, 2.0F, x, y);
  }
  samples::Require(std::ranges::equal(x, y, [](float in, float out) { return out == 2 * in + 1; }));
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Computes y += a * x on all devices.",
                       {.size = 1 << 25, .size_means = "Elements in each array"}, Saxpy);
}
