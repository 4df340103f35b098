// What it costs to find a stencil's footprint for a new call, and to evaluate it for a chunk.

#include <fmt/core.h>

#include <clutil/clutil.hpp>
#include <vector>

#include "api/internals.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"
#include "launch/launch.hpp"

namespace {

using clutil::detail::Internals, clutil::detail::Launch;

constexpr int kSide = 1024;
constexpr int kChunks = 1000;
constexpr int kRounds = 21;

// Returns the microseconds for a chunk.
template <class Element, class... More>
double Measure(const clutil::Runtime& runtime, const clutil::Kernel& kernel, const More&... more) {
  std::vector<Element> in(size_t{kSide} * kSide);
  std::vector<Element> out(in.size());
  const auto make = [&](int height) {
    const clutil::Loop loop(kSide, static_cast<uint64_t>(height));
    return Launch(Internals::Of(kernel), clutil::detail::Geometry::Of(Internals::Of(loop)),
                  clutil::detail::DescribeAll(in, out, kSide, height, more...),
                  *Internals::Of(runtime));
  };
  const Launch launch = make(kSide);
  int fresh_height = kSide;
  [[maybe_unused]] volatile uint64_t sink = 0;
  const auto evaluate = [&] {
    for (uint64_t row = 0; row < kChunks; ++row) {
      for (const clutil::detail::SlicedArray& array : launch.arrays())
        sink = array.Touched({row, row + 16}).size() + array.Writes({row, row + 16}).size();
    }
  };
  const std::vector<double> seconds =
      bench::Alternate(kRounds, {[&] { make(--fresh_height); }, [&] { make(kSide); }, evaluate});
  fmt::print("{:14}{:11.1f}{:11.1f}{:11.3f}\n", kernel.name(), 1e6 * seconds[0], 1e6 * seconds[1],
             1e6 * seconds[2] / kChunks);
  return 1e6 * seconds[2] / kChunks;
}

}  // namespace

int main() {
  const clutil::Runtime runtime;
  fmt::print("{:14}{:>11}{:>11}{:>11}\n", "microseconds", "new call", "same call", "a chunk");
  const double heat = Measure<float>(runtime, runtime.Compile(kernels::kHeat).GetKernel("heat"));
  const double blur =
      Measure<cl_uchar4>(runtime, runtime.Compile(kernels::kBlur).GetKernel("blur"), 3);
  fmt::print("evaluate_us={:.3f}\n", std::max(heat, blur));
}
