// Builds a program of so many kernels and runs one of them, with clutil or in plain OpenCL.
// usage: first_build clutil|plain KERNELS

#include <fmt/core.h>

#include <clutil/clutil.hpp>

#include "bench/raw.hpp"
#include "bench/timing.hpp"

namespace {

void RunPlain(const clutil::Device& device, const std::string& source, std::vector<cl_uint>& y) {
  cl_int status = CL_SUCCESS;
  const char* text = source.c_str();
  const auto program = clutil::Handle<cl_program>::Adopt(
      clCreateProgramWithSource(device.context(), 1, &text, nullptr, &status));
  bench::Check(clBuildProgram(program.get(), 0, nullptr, nullptr, nullptr, nullptr));
  const auto kernel =
      clutil::Handle<cl_kernel>::Adopt(clCreateKernel(program.get(), "k0", &status));
  const auto queue = bench::MakeQueue(device);
  const auto buffer = bench::MakeBuffer(device, CL_MEM_COPY_HOST_PTR, 4 * y.size(), y.data());
  bench::SetArguments(kernel.get(), buffer.get());
  bench::Launch(queue.get(), kernel.get(), {y.size()});
  bench::Check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, 4 * y.size(), y.data(), 0,
                                   nullptr, nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::string source;
  for (int i = 0; i < std::stoi(words.at(1)); ++i)
    source += fmt::format("kernel void k{}(global uint* y) {{ y[get_global_id(0)] += 1; }}\n", i);
  std::vector<cl_uint> y(256);
  const double seconds = bench::Seconds([&] {
    const clutil::Runtime runtime({.devices = "0"});
    if (words[0] == "plain") return RunPlain(runtime.devices()[0], source, y);
    ParallelFor(y.size(), runtime.Compile(source).GetKernel("k0"), y);
  });
  fmt::print("seconds={}\n", seconds);
  return y == std::vector<cl_uint>(y.size(), 1) ? 0 : 1;
}
