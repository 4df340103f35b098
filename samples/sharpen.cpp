// An image object belongs to one device, so `PerDevice` makes one on each that takes part.

#include <algorithm>
#include <clutil/clutil.hpp>
#include <iostream>

#include "kernels.hpp"
#include "picture.hpp"
#include "sample.hpp"

namespace {

samples::Picture Pattern(size_t side) {
  samples::Picture picture(side, side);
  for (size_t i = 0; i < picture.pixels.size(); ++i) {
    const auto x = static_cast<cl_uchar>(i % side);
    const auto y = static_cast<cl_uchar>(i / side);
    picture.pixels[i] = {{x, y, static_cast<cl_uchar>(x ^ y), 255}};
  }
  return picture;
}

void Check(const samples::Picture& soft, const samples::Picture& sharp) {
  const auto at = [](const samples::Picture& picture, int x, int y, size_t colour) {
    const int i =
        std::clamp(y, 0, picture.height - 1) * picture.width + std::clamp(x, 0, picture.width - 1);
    return picture.pixels[static_cast<size_t>(i)].s[colour];
  };
  for (int y = 0; y < soft.height; ++y) {
    for (int x = 0; x < soft.width; ++x) {
      for (size_t c = 0; c < 3; ++c) {
        const int around = at(soft, x - 1, y, c) + at(soft, x + 1, y, c) + at(soft, x, y - 1, c) +
                           at(soft, x, y + 1, c);
        samples::Require(at(sharp, x, y, c) == std::clamp(5 * at(soft, x, y, c) - around, 0, 255));
      }
    }
  }
}

void Sharpen(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const samples::Picture soft =
      flags.input.empty() ? Pattern(flags.size) : samples::ReadPng(flags.input);
  samples::Picture sharp = soft;
  const clutil::Kernel sharpen = runtime.Compile(kernels::kSharpen).GetKernel("sharpen");
  const clutil::PerDevice image([&](const clutil::Device& device) {
    return clutil::Image(device, {CL_RGBA, CL_UNSIGNED_INT8},
                         {static_cast<size_t>(soft.width), static_cast<size_t>(soft.height)},
                         soft.pixels.data());
  });
  const clutil::PerDevice edge([](const clutil::Device& device) {
    return clutil::Sampler(device, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
  });

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(soft.loop(), sharpen, image, edge, sharp.pixels);
  }
  Check(soft, sharp);
  samples::WritePng(flags.output, sharp);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Sharpens a picture on all devices.",
                       {.size = 2048,
                        .size_means = "Side of the pattern that is drawn if there is no input",
                        .input_means = "A PNG file",
                        .output = "sharpened.png"},
                       Sharpen);
}
