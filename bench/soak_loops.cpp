// Many small loops from several threads on one runtime, in rounds.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <clutil/clutil.hpp>
#include <fstream>
#include <thread>

#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

constexpr int kThreads = 8;
constexpr int kRounds = 10;
constexpr int kLoopsPerRound = 10000;
constexpr size_t kItems = 1024;

double ResidentMebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize()) / (1 << 20);
}

// Left to itself, pina runs so small a loop on the calling thread. The others use the workers.
bool RunLoops(const clutil::Runtime& runtime, const clutil::Kernel& saxpy, int loops) {
  const std::vector<float> x(kItems, 1);
  std::vector<float> y(kItems);
  const auto body = [&](clutil::Chunk& chunk) {
    chunk.Launch(saxpy, clutil::In(x), clutil::InOut(y));
  };
  for (int i = 0; i < loops; ++i) {
    const clutil::Loop loop = clutil::Loop(kItems).Schedule(i % 3 == 0 ? "pina" : "static");
    if (i % 3 == 2) {
      ParallelFor(runtime, loop, body);
    } else {
      ParallelFor(loop, saxpy, clutil::In(x), clutil::InOut(y));
    }
  }
  return std::ranges::count(y, static_cast<float>(2 * loops)) == std::ssize(y);
}

}  // namespace

int main() {
  const clutil::Runtime runtime;
  const clutil::Kernel saxpy = runtime.Compile(kernels::kWorkloads).GetKernel("saxpy");
  std::atomic<int> wrong = 0;
  const auto round = [&] {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { wrong += !RunLoops(runtime, saxpy, kLoopsPerRound / kThreads); });
    }
  };
  round();  // PoCL compiles, and the pools fill

  const double first_memory = ResidentMebibytes();
  std::vector<double> times;
  fmt::print("{:>8}{:>14}{:>14}\n", "loops", "us per loop", "memory, MiB");
  for (int i = 1; i <= kRounds; ++i) {
    times.push_back(bench::Seconds(round) / kLoopsPerRound);
    fmt::print("{:8}{:14.1f}{:14.1f}\n", i * kLoopsPerRound, 1e6 * times.back(),
               ResidentMebibytes());
  }
  const auto middle = times.begin() + kRounds / 2;
  fmt::print("late_over_early={:.3f} growth_mib={:.3f}\n",
             bench::Median({middle, times.end()}) / bench::Median({times.begin(), middle}),
             ResidentMebibytes() - first_memory);
  return wrong == 0 ? 0 : 1;
}
