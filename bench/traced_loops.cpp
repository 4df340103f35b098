// The same loops with and without a trace, in turns. The argument names the trace.

#include <fmt/core.h>

#include <clutil/clutil.hpp>

#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

struct Case {
  size_t items;
  int loops_per_turn;
  int turns;
};

// Turns are paired, as the machine's speed drifts by more than the cost in question. Each has
// several loops, so that the writer's thread is counted where it takes a core from them.
double Overhead(const clutil::Kernel& plain, const clutil::Kernel& traced, const Case& given) {
  std::vector<float> x(given.items, 1), y(given.items);
  const auto turn = [&](const clutil::Kernel& kernel) {
    return bench::Seconds([&] {
      for (int i = 0; i < given.loops_per_turn; ++i) {
        ParallelFor(given.items, kernel, clutil::In(x), clutil::InOut(y));
      }
    });
  };
  std::vector<double> times, ratios;
  for (int i = 0; i < given.turns; ++i) {
    const double before = turn(plain);
    const double with = turn(traced) + turn(traced);
    ratios.push_back(with / (before + turn(plain)));
    times.push_back(before / given.loops_per_turn);
  }
  const double overhead = bench::Median(ratios) - 1;
  fmt::print("{:12}{:12.1f}{:12.4f}\n", given.items, 1e6 * bench::Median(times), overhead);
  return overhead;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const auto kernel = [](const clutil::RuntimeOptions& options) {
    return clutil::Runtime(options).Compile(kernels::kWorkloads).GetKernel("option_price");
  };
  const clutil::Kernel plain = kernel({.cache_dir = ""});
  const clutil::Kernel traced = kernel({.cache_dir = "", .trace = argv[1]});
  fmt::print("{:>12}{:>12}{:>12}\n", "items", "loop, us", "overhead");
  double worst = -1;
  for (const Case& each : {Case{256, 2000, 41}, Case{1 << 14, 50, 41}, Case{1 << 20, 1, 61}}) {
    worst = std::max(worst, Overhead(plain, traced, each));
  }
  fmt::print("trace_overhead={:.4f}\n", worst);
}
