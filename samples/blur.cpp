// A stencil: each row also reads its neighbours, which `Halo` declares.

#include <clutil/clutil.hpp>
#include <iostream>
#include <stdexcept>

#include "kernels.hpp"
#include "picture.hpp"
#include "sample.hpp"

namespace {

// Keeps the kernel's sums within 32 bits.
constexpr uint64_t kLargestRadius = 100;

void Blur(const clutil::Runtime& runtime, const samples::Flags& flags) {
  if (flags.size > kLargestRadius) throw std::invalid_argument("the radius may be at most 100");
  const samples::Picture sharp = samples::ReadPng(flags.input);
  samples::Picture blurred = sharp;
  const clutil::Kernel blur = runtime.Compile(kernels::kBlur).GetKernel("blur");

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(
        flags.Scheduled(sharp.loop()), blur, clutil::In(sharp.pixels).Halo(flags.size),
        clutil::Out(blurred.pixels), sharp.width, sharp.height, static_cast<int>(flags.size));
  }
  samples::WritePng(flags.output, blurred);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Blurs a picture on all devices.",
                       {.size = 6,
                        .size_means = "Radius in pixels",
                        .input_means = "A PNG file",
                        .output = "blurred.png"},
                       Blur);
}
