// The data path on the machine's real devices, beside plain OpenCL. All figures are ratios of
// throughput.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <cmath>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

using bench::Check;
using clutil::Device, clutil::Runtime;

constexpr int kRounds = 7;
// Loops before those that are timed, for the model and the number of copying threads to settle.
constexpr int kWarmUps = 3;

struct Workload {
  const char* name;
  bool reads_y;
  bool transfer_bound;
};

constexpr Workload kWorkloads[] = {
    {"saxpy", true, true}, {"option_price", false, true}, {"arithmetic", false, false}};

// A workload on a runtime, for any kind of array.
class Loops {
 public:
  Loops(const Runtime& runtime, const Workload& workload)
      : kernel_(runtime.Compile(kernels::kWorkloads).GetKernel(workload.name)),
        reads_y_(workload.reads_y) {}

  const clutil::Kernel& kernel() const { return kernel_; }

  template <class X, class Y>
  std::function<void()> Warmed(X& x, Y& y, size_t items) const {
    auto run = [kernel = kernel_, reads_y = reads_y_, &x, &y, items] {
      ParallelFor(items, kernel, clutil::In(x), reads_y ? clutil::InOut(y) : clutil::Out(y));
    };
    for (int i = 0; i < kWarmUps; ++i) run();
    return run;
  }

 private:
  clutil::Kernel kernel_;
  bool reads_y_;
};

// The same workload as a program would write it by hand for one device.
class Plain {
 public:
  Plain(const Device& device, const clutil::Kernel& kernel, const Workload& workload, size_t items)
      : items_(items),
        reads_y_(workload.reads_y),
        up_(bench::MakeQueue(device)),
        down_(bench::MakeQueue(device)),
        kernel_(kernel.CreateHandle(device)),
        x_(device, 4 * items),
        y_(device, 4 * items),
        spare_(device, 4 * items) {
    bench::SetArguments(kernel_.get(), x_.get(), y_.get());
  }

  void Launch() const { bench::Launch(up_.get(), kernel_.get(), {items_}); }

  void WriteLaunchRead(const float* x, float* y) const {
    Upload(x, y);
    Launch();
    Check(clEnqueueReadBuffer(up_.get(), y_.get(), CL_TRUE, 0, 4 * items_, y, 0, nullptr, nullptr));
  }

  /// The workload's bytes up and down at once, with no kernel between.
  void BareTransfers(const float* x, const float* y, float* result) const {
    Check(clEnqueueReadBuffer(down_.get(), spare_.get(), CL_FALSE, 0, 4 * items_, result, 0,
                              nullptr, nullptr));
    Check(clFlush(down_.get()));
    Upload(x, y);
    Check(clFinish(up_.get()));
    Check(clFinish(down_.get()));
  }

 private:
  void Upload(const float* x, const float* y) const {
    const auto write = [&](const clutil::Buffer& to, const float* from) {
      Check(clEnqueueWriteBuffer(up_.get(), to.get(), CL_FALSE, 0, 4 * items_, from, 0, nullptr,
                                 nullptr));
    };
    write(x_, x);
    if (reads_y_) write(y_, y);
  }

  size_t items_;
  bool reads_y_;
  clutil::Handle<cl_command_queue> up_, down_;
  clutil::Handle<cl_kernel> kernel_;
  clutil::Buffer x_, y_, spare_;
};

struct Ratios {
  double host_over_plain = HUGE_VAL;
  double pinned_over_link = HUGE_VAL;
  double resident_over_raw = HUGE_VAL;
  double all_over_best = HUGE_VAL;
};

double Compare(const char* label, size_t items, const std::function<void()>& ours,
               const std::function<void()>& theirs) {
  const std::vector<double> seconds = bench::Alternate(kRounds, {ours, theirs});
  const double millions = static_cast<double>(items) / 1e6;
  fmt::print("  {:40}{:12.1f}{:12.1f}{:8.2f}\n", label, millions / seconds[0],
             millions / seconds[1], seconds[1] / seconds[0]);
  return seconds[1] / seconds[0];
}

void KeepWorst(double& worst, double ratio) { worst = std::min(worst, ratio); }

// Found on a small part, as a slow device would take minutes over the whole.
Runtime BestAlone(const Runtime& all, const Workload& workload, std::vector<float>& x,
                  std::vector<float>& y) {
  constexpr double kTrialSeconds = 0.2;
  std::vector<Runtime> alone;
  std::vector<double> rates;
  for (const Device& device : all.devices()) {
    const Loops loops(
        alone.emplace_back(clutil::RuntimeOptions{.adopt = {device}, .cache_dir = ""}), workload);
    size_t items = x.size() / 256;
    double seconds = bench::Seconds(loops.Warmed(x, y, items));
    while (seconds < kTrialSeconds && items < x.size()) {
      items *= 4;
      seconds = bench::Seconds(loops.Warmed(x, y, items));
    }
    rates.push_back(static_cast<double>(items) / seconds);
  }
  return alone[static_cast<size_t>(std::ranges::max_element(rates) - rates.begin())];
}

void Measure(const Runtime& all, const Device& device, const Workload& workload, size_t items,
             Ratios& worst) {
  fmt::print("{}, {} items\n", workload.name, items);
  const Runtime alone({.adopt = {device}, .cache_dir = "", .run_ahead = false});
  const Loops loops(alone, workload);
  const Plain plain(device, loops.kernel(), workload, items);
  std::vector<float> x(items, 1);
  std::vector<float> y(items, 1);
  plain.WriteLaunchRead(x.data(), y.data());

  if (workload.transfer_bound) {
    KeepWorst(worst.host_over_plain,
              Compare("std::vector; write, launch, read", items, loops.Warmed(x, y, items),
                      [&] { plain.WriteLaunchRead(x.data(), y.data()); }));
    clutil::HostVector<float> pinned_x(alone, items, 1), pinned_y(alone, items, 1),
        result(alone, items);
    KeepWorst(
        worst.pinned_over_link,
        Compare("HostVector; bare pinned transfers", items, loops.Warmed(pinned_x, pinned_y, items),
                [&] { plain.BareTransfers(pinned_x.data(), pinned_y.data(), result.data()); }));
  }
  clutil::Array<float> resident_x(alone, x);
  clutil::Array<float> resident_y(alone, y);
  KeepWorst(worst.resident_over_raw,
            Compare("Array; raw launch", items, loops.Warmed(resident_x, resident_y, items),
                    [&] { plain.Launch(); }));
  KeepWorst(worst.all_over_best,
            Compare("all devices; the best one", items, Loops(all, workload).Warmed(x, y, items),
                    Loops(BestAlone(all, workload, x, y), workload).Warmed(x, y, items)));
}

}  // namespace

int main() {
  const Runtime all;
  const auto claim = [](const Device& device) {
    return std::pair(device.info().type == clutil::DeviceType::kGpu, device.info().compute_units);
  };
  const Device& device = *std::ranges::max_element(all.devices(), {}, claim);
  const bool gpu = claim(device).first;
  // A gibibyte an array, unless the benchmark's five device buffers would not fit.
  size_t items = gpu ? size_t{1} << 28 : size_t{1} << 24;
  while (8 * sizeof(float) * items > device.info().memory_bytes) items /= 2;
  if (!gpu) fmt::print("There is no GPU, so this runs smaller, and says nothing about GPUs.\n");
  fmt::print("{:42}{:>12}{:>12}{:>8}\n", device.info().name + ", M items/s", "clutil", "beside",
             "ratio");

  Ratios worst;
  for (const Workload& workload : kWorkloads) {
    Measure(all, device, workload, gpu || workload.transfer_bound ? items : items / 256, worst);
  }
  fmt::print(
      "host_over_plain={:.3f} pinned_over_link={:.3f} resident_over_raw={:.3f} "
      "all_over_best={:.3f}\n",
      worst.host_over_plain, worst.pinned_over_link, worst.resident_over_raw, worst.all_over_best);
}
