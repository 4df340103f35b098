// usage: plain_program KERNEL ITEMS ROUNDS [STEPS]
// An ordinary OpenCL program for the first device, to be timed with `clutil run` and without.
// A round is so many steps of a kernel and a wait, which for `halo` and `mandelbrot` is a read.

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

clutil::Device FirstDevice() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  bench::Check(clGetPlatformIDs(1, &platform, nullptr));
  bench::Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  return clutil::Device(device);
}

clutil::Handle<cl_kernel> Build(const clutil::Device& device, std::string_view source,
                                const char* name) {
  const char* text = source.data();
  const size_t length = source.size();
  const auto program = clutil::Handle<cl_program>::Adopt(
      clCreateProgramWithSource(device.context(), 1, &text, &length, nullptr));
  bench::Check(clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr));
  return clutil::Handle<cl_kernel>::Adopt(clCreateKernel(program.get(), name, nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const std::string name = argv[1];
  const size_t items = std::stoul(argv[2]);
  const int steps = argc > 4 ? std::stoi(argv[4]) : 1;
  const clutil::Device device = FirstDevice();
  const auto queue = bench::MakeQueue(device);
  const auto kernel = Build(
      device, (name == "mandelbrot" ? kernels::kSamplesMandelbrot : kernels::kBenchShort).text(),
      argv[1]);
  std::vector<cl_uint> values(items);
  std::iota(values.begin(), values.end(), 0);
  auto x = bench::MakeBuffer(device, CL_MEM_COPY_HOST_PTR, 4 * items, values.data());
  auto y = bench::MakeBuffer(device, CL_MEM_READ_WRITE, 4 * items);
  const auto read = [&](cl_mem buffer) {
    bench::Check(clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, 4 * items, values.data(), 0,
                                     nullptr, nullptr));
  };

  const auto round = [&] {
    if (name == "mandelbrot") {
      const auto side = static_cast<cl_uint>(std::sqrt(static_cast<double>(items)));
      bench::SetArguments(kernel.get(), y.get(), side, side);
      bench::Launch(queue.get(), kernel.get(), {side, side});
      return read(y.get());
    }
    for (int step = 0; step < steps; ++step) {
      bench::SetArguments(kernel.get(), x.get(), y.get(), static_cast<cl_uint>(items));
      bench::Check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, nullptr, 0,
                                          nullptr, nullptr));
      std::swap(x, y);
    }
    name == "halo" ? read(x.get()) : bench::Check(clFinish(queue.get()));
  };
  const int rounds = std::stoi(argv[3]);
  const double seconds = rounds == 1 ? bench::Seconds(round) : bench::Alternate(rounds, {round})[0];
  read(name == "mandelbrot" ? y.get() : x.get());
  fmt::print("seconds={} checksum={}\n", seconds / steps,
             std::accumulate(values.begin(), values.end(), cl_uint{0}));
}
