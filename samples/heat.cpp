// An iterated loop: the plate stays on the devices, and only the rows between their shares move.

#include <clutil/clutil.hpp>
#include <cmath>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

void Heat(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const size_t side = flags.size;
  if (side < 3) throw std::invalid_argument("the size must be at least 3");
  const clutil::Kernel heat = runtime.Compile(kernels::kHeat).GetKernel("heat");

  // A standing wave keeps its shape and fades by a known factor, which checks every cell.
  const double angle = std::round(static_cast<double>(side) / 50 + 1) * std::numbers::pi /
                       static_cast<double>(side - 1);
  std::vector<double> wave(side);
  for (size_t i = 0; i < side; ++i) wave[i] = std::sin(angle * static_cast<double>(i));
  const auto start = [&](size_t i) { return wave[i / side] * wave[i % side]; };

  clutil::Array<float> before(runtime, side * side);
  clutil::Array<float> after(runtime, side * side);
  size_t i = 0;
  for (float& cell : before.Write()) cell = static_cast<float>(start(i++));

  for (int step = 1; step <= flags.repeats; ++step) {
    const clutil::Report report = clutil::ParallelFor(
        {side, side}, heat, before, after, static_cast<int>(side), static_cast<int>(side));
    std::swap(before, after);
    if (step == 1 || step == flags.repeats) std::cout << "step " << step << ", " << report;
  }

  const double fade = std::pow(0.2 + 0.8 * std::cos(angle), flags.repeats);
  i = 0;
  for (const float cell : before.Read()) {
    samples::Require(std::abs(cell - fade * start(i++)) <= 1e-3);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(
      argc, argv, "Lets heat spread over a plate; each repeat is one step.",
      {.size = 2048, .size_means = "Cells along each side", .largest_size = 32768, .repeats = 100},
      Heat);
}
