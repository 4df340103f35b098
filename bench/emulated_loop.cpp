// Times the loop that a machine file describes, and fails unless every item is right.
// With the argument "baseline", a hand-written scheduler in plain OpenCL runs it instead.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <thread>

#include "bench/raw.hpp"
#include "bench/timing.hpp"
#include "devices/files.hpp"
#include "kernels.hpp"
#include "scheduler/machine.hpp"

namespace {

using Words = std::vector<cl_uint>;

// A thread per device takes half of its share of what is left, by its last chunk's rate.
class Baseline {
 public:
  Baseline(const clutil::Runtime& runtime, const clutil::Kernel& kernel, Words& x, Words& y)
      : x_(x), y_(y) {
    for (const clutil::Device& device : runtime.devices()) {
      const Lane& lane = lanes_.emplace_back(
          Lane{bench::MakeQueue(device), kernel.CreateHandle(device),
               clutil::Buffer(device, 4 * x.size()), clutil::Buffer(device, 4 * y.size())});
      bench::SetArguments(lane.kernel.get(), lane.x.get(), lane.y.get());
    }
  }

  void Run() {
    std::vector<std::jthread> threads;
    threads.reserve(lanes_.size());
    for (Lane& lane : lanes_) threads.emplace_back([&] { Feed(lane); });
  }

 private:
  static constexpr size_t kGroup = 64;
  static constexpr double kShortestChunkSeconds = 0.02;

  struct Lane {
    clutil::Handle<cl_command_queue> queue;
    clutil::Handle<cl_kernel> kernel;
    clutil::Buffer x, y;
    double rate = 0;
    size_t last_count = 0;
  };

  size_t ChunkSize(const Lane& lane) const {
    if (lane.last_count == 0) return kGroup;
    double sum = 0;
    for (const Lane& other : lanes_) sum += other.rate;
    const double share = static_cast<double>(x_.size() - next_) * lane.rate / sum / 2;
    const auto wanted = static_cast<size_t>(std::max(share, lane.rate * kShortestChunkSeconds));
    return (std::clamp<size_t>(wanted, 1, 4 * lane.last_count) + kGroup - 1) / kGroup * kGroup;
  }

  void Feed(Lane& lane) {
    std::unique_lock lock(mutex_);
    while (next_ < x_.size()) {
      const size_t first = next_;
      const size_t count = std::min(x_.size() - first, ChunkSize(lane));
      next_ += count;
      lock.unlock();
      const double seconds = bench::Seconds([&] {
        cl_command_queue queue = lane.queue.get();
        bench::Check(clEnqueueWriteBuffer(queue, lane.x.get(), CL_FALSE, 4 * first, 4 * count,
                                          &x_[first], 0, nullptr, nullptr));
        bench::Check(clEnqueueNDRangeKernel(queue, lane.kernel.get(), 1, &first, &count, &kGroup, 0,
                                            nullptr, nullptr));
        bench::Check(clEnqueueReadBuffer(queue, lane.y.get(), CL_TRUE, 4 * first, 4 * count,
                                         &y_[first], 0, nullptr, nullptr));
      });
      lock.lock();
      lane.rate = static_cast<double>(count) / seconds;
      lane.last_count = count;
    }
  }

  Words& x_;
  Words& y_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  size_t next_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const char* const machine = std::getenv("CLUTIL_EMULATED_MACHINE");
  Words x(clutil::detail::ReadMachine(clutil::detail::ReadFile(machine, UINT32_MAX)).items);
  Words y(x.size());
  std::iota(x.begin(), x.end(), 0);
  const clutil::Runtime runtime;
  const clutil::Kernel add_one = runtime.Compile(kernels::kAddOne).GetKernel("add_one");

  double seconds = 0;
  if (argc > 1 && std::string_view(argv[1]) == "baseline") {
    Baseline baseline(runtime, add_one, x, y);
    seconds = bench::Seconds([&] { baseline.Run(); });
  } else {
    seconds =
        bench::Seconds([&] { ParallelFor(x.size(), add_one, clutil::In(x), clutil::Out(y)); });
  }
  fmt::print("seconds={}\n", seconds);
  return std::ranges::equal(x, y, [](cl_uint in, cl_uint out) { return out == in + 1; }) ? 0 : 1;
}
