// Three kernels take turns on three fields. They keep one split, so only the rows between the
// devices' shares move.

#include <clutil/clutil.hpp>
#include <cmath>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

constexpr float kCourant = 0.5F;

// A mode of the cavity keeps its shape, and swings like one mass on a spring.
double AmplitudeAfter(int steps, double angle) {
  const double stiffness = 2 * std::pow(2 * kCourant * std::sin(angle / 2), 2);
  double electric = 1;
  double magnetic = 0;
  for (int step = 0; step < steps; ++step) {
    magnetic += electric;
    electric -= stiffness * magnetic;
  }
  return electric;
}

void Fdtd(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const size_t side = flags.size;
  if (side < 3) throw std::invalid_argument("the size must be at least 3");
  const clutil::Program program = runtime.Compile(kernels::kFdtd);
  const clutil::Kernel update_hx = program.GetKernel("update_hx");
  const clutil::Kernel update_hy = program.GetKernel("update_hy");
  const clutil::Kernel update_ez = program.GetKernel("update_ez");

  const double angle = std::round(static_cast<double>(side) / 50 + 1) * std::numbers::pi /
                       static_cast<double>(side - 1);
  std::vector<double> wave(side);
  for (size_t i = 0; i < side; ++i) wave[i] = std::sin(angle * static_cast<double>(i));
  const auto mode = [&](size_t i) { return wave[i / side] * wave[i % side]; };

  clutil::Array<float> ez(runtime, side * side);
  clutil::Array<float> hx(runtime, side * side);
  clutil::Array<float> hy(runtime, side * side);
  size_t i = 0;
  for (float& cell : ez.Write()) cell = static_cast<float>(mode(i++));

  const clutil::Loop grid(side, side);
  const auto cells = static_cast<int>(side);
  for (int step = 1; step <= flags.repeats; ++step) {
    const auto reports = {ParallelFor(grid, update_hx, ez, hx, cells, kCourant),
                          ParallelFor(grid, update_hy, ez, hy, cells, kCourant),
                          ParallelFor(grid, update_ez, hx, hy, ez, cells, kCourant)};
    if (step < flags.repeats) continue;
    for (const clutil::Report& report : reports) std::cout << "step " << step << ", " << report;
  }

  const double amplitude = AmplitudeAfter(flags.repeats, angle);
  i = 0;
  for (const float cell : ez.Read())
    samples::Require(std::abs(cell - amplitude * mode(i++)) <= 1e-3);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(
      argc, argv, "Lets an electromagnetic wave swing in a cavity; each repeat is one step.",
      {.size = 2048, .size_means = "Cells along each side", .largest_size = 32768, .repeats = 100},
      Fdtd);
}
