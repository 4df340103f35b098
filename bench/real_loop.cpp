// Times one drawing of the Mandelbrot set. With the argument "plain" it is one plain launch on the
// first device.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/clutil.hpp>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"

int main(int argc, char** argv) {
  constexpr int kWidth = 1536;
  constexpr int kHeight = 1152;
  std::vector<cl_uchar4> pixels(size_t{kWidth} * kHeight);
  const clutil::Runtime runtime;
  const clutil::Kernel mandelbrot = runtime.Compile(kernels::kMandelbrot).GetKernel("mandelbrot");

  double seconds = 0;
  if (argc > 1 && std::string_view(argv[1]) == "plain") {
    const clutil::Device& device = runtime.devices()[0];
    const auto queue = bench::MakeQueue(device);
    const auto kernel = mandelbrot.CreateHandle(device);
    const auto buffer =
        bench::MakeBuffer(device, CL_MEM_USE_HOST_PTR, 4 * pixels.size(), pixels.data());
    bench::SetArguments(kernel.get(), buffer.get(), kWidth, kHeight);
    seconds = bench::Seconds([&] { bench::Launch(queue.get(), kernel.get(), {kWidth, kHeight}); });
  } else {
    seconds = bench::Seconds([&] {
      ParallelFor({kWidth, kHeight}, mandelbrot, clutil::Out(pixels), kWidth, kHeight);
    });
  }
  fmt::print("seconds={}\n", seconds);
  return std::ranges::all_of(pixels, [](cl_uchar4 pixel) { return pixel.s[3] == 255; }) ? 0 : 1;
}
