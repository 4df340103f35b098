// Runs a loop beside its own settings of opencl.hpp, which it makes after including the library.

#include <algorithm>
#include <clutil/clutil.hpp>
#include <iostream>
#include <vector>

#define CL_HPP_TARGET_OPENCL_VERSION 200
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#if __has_include("kernels.hpp")
#include "kernels.hpp"
#endif

int main() {
  const cl::Device device = cl::Device::getDefault();
  const cl::Context context(device);
  const clutil::Runtime runtime({.adopt = {clutil::Device(context(), device())}});
#if __has_include("kernels.hpp")
  const clutil::Program program = runtime.Compile(kernels::kTriple);
#else
  const clutil::Program program = runtime.CompileFile("kernel files/triple.cl");
#endif

  std::vector<int> y(100000, 2);
  std::cout << clutil::ParallelFor(y.size(), program.GetKernel("triple"), clutil::InOut(y));
  return std::ranges::count(y, 6) == std::ssize(y) ? 0 : 1;
}
