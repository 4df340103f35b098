// A reduction: each chunk counts into bins of its own, which `Reduce` adds up.

#include <array>
#include <clutil/clutil.hpp>
#include <functional>
#include <iostream>
#include <random>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

constexpr cl_uint kBytesPerItem = 128;
using Bins = std::array<cl_uint, 256>;

void Histogram(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel histogram = runtime.Compile(kernels::kHistogram).GetKernel("histogram");
  const uint64_t items = (flags.size + kBytesPerItem - 1) / kBytesPerItem;
  std::vector<cl_uchar> bytes(items * kBytesPerItem);
  std::minstd_rand random(1);
  Bins expected{};
  for (size_t i = 0; i < flags.size; ++i) ++expected[bytes[i] = static_cast<cl_uchar>(random())];

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    Bins bins{};
    std::cout << clutil::ParallelFor(
        clutil::Loop(items).WorkGroup(64), histogram, bytes, cl_ulong{flags.size}, kBytesPerItem,
        clutil::Reduce(bins, std::plus{}, 0), clutil::Local<cl_uint>(bins.size()));
    samples::Require(bins == expected);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Counts how often each byte occurs, on all devices.",
                       {.size = 1 << 25, .size_means = "Bytes"}, Histogram);
}
