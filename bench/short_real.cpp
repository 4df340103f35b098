// Repeated loops of many lengths on the real devices, beside plain OpenCL by hand: the better
// of an even split and the first device, and then of any device too. Plain OpenCL works in place
// where a device shares the host's memory, and otherwise writes, launches and reads.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <cmath>
#include <numeric>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

using bench::Check;
using Words = std::vector<cl_uint>;

constexpr int kTurns = 15;
constexpr double kTurnSeconds = 0.02;
constexpr int kWarmUps = 10;

class ByHand {
 public:
  ByHand(const clutil::Device& device, const clutil::Kernel& kernel, Words& x, Words& y)
      : x_(x),
        y_(y),
        in_place_(device.info().shares_host_memory),
        queue_(bench::MakeQueue(device)),
        kernel_(kernel.CreateHandle(device)),
        in_(Wrap(device, x)),
        out_(Wrap(device, y)) {
    bench::SetArguments(kernel_.get(), in_.get(), out_.get(), static_cast<cl_uint>(x.size()));
  }

  void Start(size_t begin, size_t count) const {
    const size_t first = std::max<size_t>(begin, 1) - 1;
    const size_t end = std::min(begin + count + 1, x_.size());
    if (!in_place_) {
      Check(clEnqueueWriteBuffer(queue_.get(), in_.get(), CL_FALSE, 4 * first, 4 * (end - first),
                                 &x_[first], 0, nullptr, nullptr));
    }
    Check(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), 1, &begin, &count, nullptr, 0,
                                 nullptr, nullptr));
    if (!in_place_) {
      Check(clEnqueueReadBuffer(queue_.get(), out_.get(), CL_FALSE, 4 * begin, 4 * count,
                                &y_[begin], 0, nullptr, nullptr));
    }
    Check(clFlush(queue_.get()));
  }
  void Finish() const { Check(clFinish(queue_.get())); }

 private:
  clutil::Handle<cl_mem> Wrap(const clutil::Device& device, Words& words) const {
    return bench::MakeBuffer(device, in_place_ ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE,
                             4 * words.size(), in_place_ ? words.data() : nullptr);
  }

  Words& x_;
  Words& y_;
  bool in_place_;
  clutil::Handle<cl_command_queue> queue_;
  clutil::Handle<cl_kernel> kernel_;
  clutil::Handle<cl_mem> in_, out_;
};

void Split(std::span<const ByHand> devices, size_t items) {
  for (size_t d = 0; d < devices.size(); ++d) {
    const size_t begin = d * items / devices.size();
    devices[d].Start(begin, (d + 1) * items / devices.size() - begin);
  }
  for (const ByHand& device : devices) device.Finish();
}

// Our time over that by hand, on the first device or any.
struct Ratios {
  double first;
  double any;
};

Ratios Compare(const clutil::Runtime& runtime, const clutil::Kernel& kernel, cl_uint items) {
  Words x(items), y(items), expected(items);
  std::iota(x.begin(), x.end(), 0);
  Words plain_x = x;
  std::vector<ByHand> devices;
  // PoCL's basic device runs a kernel inside the call that enqueues it, so it goes last.
  for (const bool basic : {false, true}) {
    for (const clutil::Device& device : runtime.devices()) {
      if (device.info().name.starts_with("basic") == basic)
        devices.emplace_back(device, kernel, plain_x, expected);
    }
  }
  std::vector<std::function<void()>> rivals{[&] { ParallelFor(items, kernel, x, y, items); }};
  if (devices.size() > 1) rivals.emplace_back([&] { Split(devices, items); });
  for (const ByHand& device : devices) rivals.emplace_back([&] { Split({&device, 1}, items); });
  for (int round = 0; round < kWarmUps; ++round) {
    for (const auto& rival : rivals) rival();
  }
  const int repeats =
      std::clamp(static_cast<int>(kTurnSeconds / bench::Seconds(rivals[1])), 2, 300);
  for (auto& rival : rivals) {
    rival = [once = rival, repeats] {
      for (int i = 0; i < repeats; ++i) once();
    };
  }
  const std::vector<double> times = bench::Alternate(kTurns, rivals);
  if (y != expected) throw std::runtime_error("the results differ");
  const double first = std::min(times[1], times[devices.size() > 1 ? 2 : 1]);
  const double any = *std::min_element(times.begin() + 1, times.end());
  fmt::print("{:8}{:10}{:12.1f}{:12.1f}{:8.2f}{:12.1f}{:8.2f}\n", kernel.name(), items,
             1e6 * times[0] / repeats, 1e6 * first / repeats, times[0] / first, 1e6 * any / repeats,
             times[0] / any);
  return {times[0] / first, times[0] / any};
}

double Geomean(const std::vector<Ratios>& all, double Ratios::*ratio) {
  double logs = 0;
  for (const Ratios& ratios : all) logs += std::log(ratios.*ratio);
  return std::exp(logs / static_cast<double>(all.size()));
}

}  // namespace

int main() {
  const clutil::Runtime runtime;
  const clutil::Program program = runtime.Compile(kernels::kShort);
  fmt::print("{:8}{:>10}{:>12}{:>12}{:>8}{:>12}{:>8}\n", "kernel", "items", "clutil, us", "by hand",
             "ratio", "any device", "ratio");
  std::vector<Ratios> ratios;
  for (const std::string name : {"light", "heavy", "halo"}) {
    const clutil::Kernel kernel = program.GetKernel(name);
    for (cl_uint items = 1 << 10; items <= (name == "heavy" ? 1U << 19 : 1U << 22); items *= 8)
      ratios.push_back(Compare(runtime, kernel, items));
  }
  fmt::print("mean={:.3f} worst={:.3f} any_mean={:.3f}\n", Geomean(ratios, &Ratios::first),
             std::ranges::max(ratios, {}, &Ratios::first).first, Geomean(ratios, &Ratios::any));
}
