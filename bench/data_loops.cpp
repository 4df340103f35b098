// The bytes that cross the links of an emulated machine, by the emulator's own counters, and the
// host memory that streaming takes.

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <functional>
#include <string>

#include "bench/timing.hpp"
#include "emulator/counters.hpp"
#include "kernels.hpp"

namespace {

using clutil::In, clutil::InOut, clutil::Out;

double BytesMovedBy(const clutil::Runtime& runtime, const std::function<void()>& action) {
  const auto total = [&] {
    uint64_t bytes = 0;
    for (const clutil::Device& device : runtime.devices()) {
      const emulator::Counters counters = emulator::CountersOf(device.id()).value();
      bytes += counters.bytes_up + counters.bytes_down;
    }
    return bytes;
  };
  const uint64_t before = total();
  action();
  return static_cast<double>(total() - before);
}

void Stencil(const clutil::Runtime& runtime, int side) {
  constexpr int kSteps = 100;
  const auto rows = static_cast<size_t>(side);
  const clutil::Kernel heat = runtime.Compile(kernels::kSamplesHeat).GetKernel("heat");
  clutil::Array<float> before(runtime, std::vector<float>(rows * rows, 5));
  clutil::Array<float> after(runtime, before.size());
  double seconds = 0;
  const double bytes = BytesMovedBy(runtime, [&] {
    seconds = bench::Seconds([&] {
      for (int step = 0; step < kSteps; ++step) {
        ParallelFor({rows, rows}, heat, In(before), Out(after), side, side);
        std::swap(before, after);
      }
      for (const size_t cell : {size_t{0}, before.size() / 3, before.size() - 1})
        before.Read({cell, cell + 1});
    });
    const auto right = [](float cell) { return std::abs(cell - 5) < 1e-3F; };
    if (!std::ranges::all_of(before.Read(), right)) throw std::runtime_error("wrong result");
  });
  // A row goes each way over each border: up in every step, and down before all but the first.
  const size_t halo_rows = 2 * (runtime.devices().size() - 1) * (2 * kSteps - 1);
  fmt::print("bytes={} minimum={} step_s={}\n", bytes, 4 * rows * (2 * rows + halo_rows),
             seconds / kSteps);
}

void Strided(const clutil::Runtime& runtime) {
  struct Record {
    float key, others[5], total, more;
  };
  constexpr size_t kRows = 2048;
  constexpr size_t kRowLength = 1024;
  const clutil::Kernel saxpy = runtime.Compile(kernels::kBenchWorkloads).GetKernel("saxpy");
  std::vector<Record> records(1 << 20);
  std::vector<float> matrix(kRows * kRowLength);
  size_t payload = 0;
  const auto run = [&](auto x, auto y) {
    ParallelFor(y.size(), saxpy, In(x), InOut(y));
    payload += 3 * sizeof(float) * y.size();
  };
  const double bytes = BytesMovedBy(runtime, [&] {
    run(clutil::Field(records, &Record::key), clutil::Field(records, &Record::total));
    run(clutil::Column(matrix, 8, 1), clutil::Column(matrix, 8, 5));
    run(clutil::SubMatrix(matrix, kRowLength, {3, 403}),
        clutil::SubMatrix(matrix, kRowLength, {500, 900}));
  });
  fmt::print("bytes={} minimum={}\n", bytes, payload);
}

double PeakMebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void Memory(const clutil::Runtime& runtime, size_t mebibytes) {
  const clutil::Kernel saxpy = runtime.Compile(kernels::kBenchWorkloads).GetKernel("saxpy");
  std::vector<float> x(mebibytes << 18, 1);
  std::vector<float> y(x.size(), 1);
  const double before = PeakMebibytes();
  ParallelFor(clutil::Loop(x.size()).Schedule("static"), saxpy, In(x), InOut(y));
  fmt::print("extra_mib={}\n", PeakMebibytes() - before);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const clutil::Runtime runtime;
  if (arguments.at(0) == "stencil") Stencil(runtime, std::stoi(arguments.at(1)));
  if (arguments.at(0) == "strided") Strided(runtime);
  if (arguments.at(0) == "memory") Memory(runtime, std::stoul(arguments.at(1)));
}
