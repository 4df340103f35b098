// An iterated loop that is bound by arithmetic: every body reads all others.

#include <algorithm>
#include <array>
#include <clutil/clutil.hpp>
#include <cmath>
#include <iostream>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

constexpr float kSoftening = 0.01F;
constexpr float kStep = 0.01F;

using Vectors = std::span<const cl_float4>;

// Repeats the last step for some hundreds of bodies; all would take the host far longer than the
// loop.
void Check(Vectors bodies, Vectors old_velocities, Vectors velocities, Vectors moved) {
  for (size_t i = 0; i < bodies.size(); i += bodies.size() / 500 + 1) {
    std::array<double, 3> pull{};
    for (const cl_float4& other : bodies) {
      std::array<double, 3> apart{};
      for (size_t c = 0; c < 3; ++c) apart[c] = other.s[c] - bodies[i].s[c];
      const double square =
          apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] + kSoftening;
      for (size_t c = 0; c < 3; ++c)
        pull[c] += apart[c] * other.s[3] / (square * std::sqrt(square));
    }
    for (size_t c = 0; c < 3; ++c) {
      const double velocity = old_velocities[i].s[c] + pull[c] * kStep;
      const double place = bodies[i].s[c] + velocity * kStep;
      samples::Require(std::abs(velocities[i].s[c] - velocity) < 1e-4);
      samples::Require(std::abs(moved[i].s[c] - place) < 1e-5 * (1 + std::abs(place)));
    }
  }
}

void NBody(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel nbody = runtime.Compile(kernels::kNbody).GetKernel("nbody");
  const auto count = static_cast<cl_uint>(flags.size);
  clutil::Array<cl_float4> bodies(runtime, count);
  clutil::Array<cl_float4> moved(runtime, count);
  clutil::Array<cl_float4> velocities(runtime, count);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> place(-1, 1);
  for (cl_float4& body : bodies.Write()) {
    body = {{place(random), place(random), place(random), 1.0F / static_cast<float>(count)}};
  }

  std::vector<cl_float4> old_velocities(count);
  for (int step = 1; step <= flags.repeats; ++step) {
    if (step == flags.repeats) std::ranges::copy(velocities.Read(), old_velocities.begin());
    const clutil::Report report =
        clutil::ParallelFor(count, nbody, bodies, velocities, moved, count, kSoftening, kStep);
    std::swap(bodies, moved);
    if (step == 1 || step == flags.repeats) std::cout << "step " << step << ", " << report;
  }
  Check(moved.Read(), old_velocities, velocities.Read(), bodies.Read());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Lets a cloud of bodies fall together; each repeat is one step.",
                       {.size = 4096, .size_means = "Bodies", .repeats = 10}, NBody);
}
