// A graph of 80 filters that becomes one kernel, with all its keys in registers.

#include "bitonic.hpp"

#include <algorithm>
#include <iostream>
#include <random>

#include "sample.hpp"

namespace {

constexpr ptrdiff_t kKeys = 16;

void Sort(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Stream<int32_t> stream(runtime, samples::BitonicSort(kKeys));
  std::vector<int32_t> keys(flags.size * kKeys);
  std::ranges::generate(keys, [random = std::minstd_rand()]() mutable {
    return static_cast<int32_t>(random() % 1000);
  });
  std::vector<int32_t> sorted(stream.OutputSize(keys.size()));

  for (int repeat = 0; repeat < flags.repeats; ++repeat) std::cout << stream.Run(keys, sorted);
  for (auto block = keys.begin(); block != keys.end(); block += kKeys)
    std::sort(block, block + kKeys);
  samples::Require(sorted == keys);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Sorts blocks of 16 keys with a graph of filters.",
                       {.size = 1 << 20, .size_means = "Blocks", .largest_size = 1 << 26}, Sort);
}
