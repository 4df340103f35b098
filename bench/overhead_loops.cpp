// A loop on one device beside a raw launch and clFinish on a ready USE_HOST_PTR buffer.

#include <fmt/core.h>

#include <clutil/clutil.hpp>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

struct Times {
  double raw;
  double loop;
};

Times Compare(const clutil::Runtime& runtime, const clutil::Kernel& kernel, size_t items,
              int rounds) {
  const clutil::Device& device = runtime.devices()[0];
  // Arrays of their own, as no two buffers may wrap the same memory.
  std::vector<float> raw_x(items, 1), raw_y(items), x(items, 1), y(items);
  const auto queue = bench::MakeQueue(device);
  const auto raw = kernel.CreateHandle(device);
  const auto in = bench::MakeBuffer(device, CL_MEM_USE_HOST_PTR, 4 * items, raw_x.data());
  const auto out = bench::MakeBuffer(device, CL_MEM_USE_HOST_PTR, 4 * items, raw_y.data());
  bench::SetArguments(raw.get(), in.get(), out.get());
  const std::vector<double> medians = bench::Alternate(
      rounds, {[&] { bench::Launch(queue.get(), raw.get(), {items}); },
               [&] { ParallelFor(items, kernel, clutil::In(x), clutil::InOut(y)); }});
  return {medians[0], medians[1]};
}

}  // namespace

int main() {
  constexpr double kLargeSeconds = 0.1;
  constexpr size_t kTrialItems = 1 << 18;
  const clutil::Runtime runtime;
  const clutil::Program program = runtime.Compile(kernels::kWorkloads);
  const clutil::Kernel option_price = program.GetKernel("option_price");

  const double trial = Compare(runtime, option_price, kTrialItems, 3).raw;
  const size_t items = kTrialItems * static_cast<size_t>(kLargeSeconds / trial + 1);
  const Times large = Compare(runtime, option_price, items, 41);
  const Times small = Compare(runtime, program.GetKernel("saxpy"), 256, 20001);

  fmt::print("{}\n{:>12}{:>14}{:>14}\n", runtime.devices()[0].info().name, "items", "raw, us",
             "loop, us");
  fmt::print("{:12}{:14.1f}{:14.1f}\n", items, 1e6 * large.raw, 1e6 * large.loop);
  fmt::print("{:12}{:14.1f}{:14.1f}\n", 256, 1e6 * small.raw, 1e6 * small.loop);
  fmt::print("large={:.3f} small={:.3f}\n", large.loop / large.raw, small.loop / small.raw);
}
