// A stencil with nothing declared: the library finds the rows that each chunk reads.

#include <algorithm>
#include <array>
#include <clutil/clutil.hpp>
#include <iostream>
#include <vector>

#include "kernels.hpp"
#include "picture.hpp"
#include "sample.hpp"

namespace {

// The kernel's sums, by columns first.
void Check(const samples::Picture& sharp, const samples::Picture& blurred, size_t radius) {
  const auto width = static_cast<size_t>(sharp.width);
  const auto height = static_cast<size_t>(sharp.height);
  const auto near = [&](size_t at, size_t end) {
    return clutil::Range{at - std::min(at, radius), std::min(at + radius + 1, end)};
  };
  for (size_t y = 0; y < height; ++y) {
    const clutil::Range rows = near(y, height);
    std::vector<std::array<uint64_t, 4>> columns(width);
    for (size_t i = rows.begin * width; i < rows.end * width; ++i) {
      const cl_uchar* const pixel = sharp.pixels[i].s;
      for (size_t c = 0; c < 4; ++c)
        columns[i % width][c] += uint64_t{pixel[3]} * (c < 3 ? pixel[c] : 1);
    }
    for (size_t x = 0; x < width; ++x) {
      const clutil::Range box = near(x, width);
      std::array<uint64_t, 4> sum{};
      for (size_t i = 4 * box.begin; i < 4 * box.end; ++i) sum[i % 4] += columns[i / 4][i % 4];
      for (size_t c = 0; c < 4; ++c) {
        const uint64_t divisor = c < 3 ? std::max<uint64_t>(sum[3], 1) : box.size() * rows.size();
        samples::Require(blurred.pixels[y * width + x].s[c] == (sum[c] + divisor / 2) / divisor);
      }
    }
  }
}

void Blur(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const samples::Picture sharp = samples::ReadPng(flags.input);
  samples::Picture blurred = sharp;
  const clutil::Kernel blur = runtime.Compile(kernels::kBlur).GetKernel("blur");

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(sharp.loop(), blur, sharp.pixels, blurred.pixels, sharp.width,
                                     sharp.height, static_cast<int>(flags.size));
  }
  Check(sharp, blurred, flags.size);
  samples::WritePng(flags.output, blurred);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Blurs a picture on all devices.",
                       {.size = 6,
                        .size_means = "Radius in pixels",
                        .largest_size = 100,  // keeps the kernel's sums within 32 bits
                        .input_means = "A PNG file",
                        .needs_input = true,
                        .output = "blurred.png"},
                       Blur);
}
