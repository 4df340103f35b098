// An irregular loop: rows through the set cost a hundred times what the others do.

#include <clutil/clutil.hpp>
#include <iostream>
#include <stdexcept>

#include "kernels.hpp"
#include "picture.hpp"
#include "sample.hpp"

namespace {

// Devices round differently near the set's edge, so this checks only what cannot depend on that.
void Check(const samples::Picture& picture) {
  for (const cl_uchar4& pixel : picture.pixels) {
    if (pixel.s[3] != 255) throw std::runtime_error("a pixel was not drawn");
  }
}

void Mandelbrot(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel mandelbrot = runtime.Compile(kernels::kMandelbrot).GetKernel("mandelbrot");
  samples::Picture picture(flags.size, (flags.size * 3 + 3) / 4);

  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(picture.loop(), mandelbrot, picture.pixels, picture.width,
                                     picture.height);
  }
  Check(picture);
  samples::WritePng(flags.output, picture);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Draws the Mandelbrot set on all devices.",
                       {.size = 1600, .size_means = "Width in pixels", .output = "mandelbrot.png"},
                       Mandelbrot);
}
