// The smallest useful program, for timing its start and its compilation.

#include <clutil/clutil.hpp>
#include <vector>

int main() {
  std::vector<float> x(100000, 1);
  std::vector<float> y(100000, 2);
  const clutil::Program program = clutil::Runtime().Compile(R"(
    kernel void saxpy(float a, global const float* x, global float* y) {
      y[get_global_id(0)] += a * x[get_global_id(0)];
    })");
  ParallelFor(x.size(), program.GetKernel("saxpy"), 2.0F, clutil::In(x), clutil::InOut(y));
  return y == std::vector<float>(y.size(), 4) ? 0 : 1;
}
