// Repeated steps on an emulated machine.
// usage: short_steps map|stencil ITEMS SPEED...   beside plain OpenCL that splits by these speeds
//        short_steps unlike                       three kernels, beside a split that never moves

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
using clutil::Array, clutil::Loop;
using Words = std::vector<cl_uint>;

constexpr size_t kWidth = 256;
constexpr size_t kRowBytes = kWidth * sizeof(cl_uint);
constexpr int kStepsInBatch = 20;
constexpr int kBatches = 15;

Words Iota(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

// A map's data crosses the links in every step. A stencil's stays, but for its halos.
class ByHand {
 public:
  ByHand(const clutil::Runtime& runtime, const clutil::Kernel& kernel, size_t items,
         std::span<const double> speeds)
      : stencil_(kernel.name() == "stencil"), height_(items / kWidth), x_(Iota(items)), y_(items) {
    const double total = std::reduce(speeds.begin(), speeds.end());
    double sum = 0;
    for (size_t d = 0; d < speeds.size(); ++d) {
      const clutil::Device& device = runtime.devices()[d];
      const size_t begin = shares_.empty() ? 0 : shares_.back().end;
      const auto end = std::lround(static_cast<double>(height_) * (sum += speeds[d]) / total);
      shares_.push_back({bench::MakeQueue(device), kernel.CreateHandle(device),
                         bench::MakeBuffer(device, CL_MEM_READ_WRITE, 4 * items),
                         bench::MakeBuffer(device, CL_MEM_READ_WRITE, 4 * items), begin,
                         static_cast<size_t>(end)});
      Put(shares_.back(), 0, height_);
    }
  }

  void Step() {
    for (const Share& share : shares_) Start(share);
    for (Share& share : shares_) {
      Check(clFinish(share.queue.get()));
      std::swap(share.x, share.y);
    }
    std::swap(x_, y_);
  }

  const Words& Result() {
    for (Share& share : shares_) {
      std::swap(share.x, share.y);
      Get(share, share.begin, share.end - share.begin);
      Check(clFinish(share.queue.get()));
    }
    return y_;
  }

 private:
  struct Share {
    clutil::Handle<cl_command_queue> queue;
    clutil::Handle<cl_kernel> kernel;
    clutil::Handle<cl_mem> x, y;
    size_t begin, end;
  };

  void Put(const Share& share, size_t row, size_t rows) {
    Check(clEnqueueWriteBuffer(share.queue.get(), share.x.get(), CL_FALSE, row * kRowBytes,
                               rows * kRowBytes, &x_[row * kWidth], 0, nullptr, nullptr));
  }
  void Get(const Share& share, size_t row, size_t rows) {
    Check(clEnqueueReadBuffer(share.queue.get(), share.y.get(), CL_FALSE, row * kRowBytes,
                              rows * kRowBytes, &y_[row * kWidth], 0, nullptr, nullptr));
  }

  void Start(const Share& share) {
    const size_t offset[] = {0, share.begin};
    const size_t size[] = {kWidth, share.end - share.begin};
    const size_t group[] = {kWidth, 1};
    if (!stencil_) Put(share, share.begin, size[1]);
    if (stencil_ && share.begin > 0) Put(share, share.begin - 1, 1);
    if (stencil_ && share.end < height_) Put(share, share.end, 1);
    bench::SetArguments(share.kernel.get(), share.x.get(), share.y.get(),
                        static_cast<cl_uint>(height_));
    Check(clEnqueueNDRangeKernel(share.queue.get(), share.kernel.get(), 2, offset, size, group, 0,
                                 nullptr, nullptr));
    if (!stencil_) Get(share, share.begin, size[1]);
    if (stencil_ && share.begin > 0) Get(share, share.begin, 1);
    if (stencil_ && share.end < height_) Get(share, share.end - 1, 1);
    Check(clFlush(share.queue.get()));
  }

  bool stencil_;
  size_t height_;
  Words x_, y_;
  std::vector<Share> shares_;
};

void CompareSteps(const std::string& name, size_t items, std::span<const double> speeds) {
  const clutil::Runtime runtime;
  const clutil::Kernel kernel = runtime.Compile(kernels::kShort).GetKernel(name);
  const auto height = static_cast<cl_uint>(items / kWidth);
  ByHand plain(runtime, kernel, items, speeds);
  Words x = Iota(items), y(items);
  Array<cl_uint> before(runtime, x), after(runtime, items);
  const auto steps = [&](auto& in, auto& out) {
    for (int step = 0; step < kStepsInBatch; ++step) {
      ParallelFor(Loop(kWidth, height), kernel, in, out, height);
      std::swap(in, out);
    }
  };
  const auto ours = [&] {
    if (name == "map") return steps(x, y);
    steps(before, after);
    for (const size_t cell : {size_t{0}, items / 2, items - 1}) before.Read({cell, cell + 1});
  };
  const auto theirs = [&] {
    for (int step = 0; step < kStepsInBatch; ++step) plain.Step();
  };
  const std::vector<double> times = bench::Alternate(kBatches, {ours, theirs});
  if (name != "map") std::ranges::copy(before.Read(), x.begin());
  if (x != plain.Result()) throw std::runtime_error("the results differ");
  fmt::print("clutil_s={} plain_s={}\n", times[0] / kStepsInBatch, times[1] / kStepsInBatch);
}

struct Solution {
  Words field;
  double bytes = 0;
  double seconds = 0;
};

Solution Solve(const Loop& loop, size_t cells) {
  constexpr int kSteps = 60;
  const clutil::Runtime runtime;
  const clutil::Program program = runtime.Compile(kernels::kShort);
  const clutil::Kernel down = program.GetKernel("down");
  const clutil::Kernel across = program.GetKernel("across");
  const clutil::Kernel combine = program.GetKernel("combine");
  Solution solution{Iota(cells)};
  Array<cl_uint> h(runtime, solution.field), u(runtime, solution.field), v(runtime, solution.field);
  const auto count = [&](const clutil::Report& report) {
    for (const clutil::DeviceReport& device : report.devices)
      solution.bytes += static_cast<double>(device.bytes_up + device.bytes_down);
  };
  solution.seconds = bench::Seconds([&] {
    for (int step = 0; step < kSteps; ++step) {
      count(ParallelFor(loop, down, h, u));
      count(ParallelFor(loop, across, h, v));
      count(ParallelFor(loop, combine, u, v, h));
    }
    std::ranges::copy(h.Read(), solution.field.begin());
  });
  return solution;
}

void CompareSolvers() {
  constexpr size_t kSide = 512;
  const Solution fixed = Solve(Loop(kSide, kSide).Schedule("static"), kSide * kSide);
  const Solution ours = Solve(Loop(kSide, kSide), kSide * kSide);
  if (ours.field != fixed.field) throw std::runtime_error("the results differ");
  fmt::print("step_bytes={:.3f} step_seconds={:.3f}\n", ours.bytes / fixed.bytes,
             ours.seconds / fixed.seconds);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "unlike") {
    CompareSolvers();
    return 0;
  }
  std::vector<double> speeds;
  for (size_t i = 2; i < words.size(); ++i) speeds.push_back(std::stod(words[i]));
  CompareSteps(words[0], std::stoul(words.at(1)), speeds);
}
