// The root's scheduler with many ranks, in virtual time. The time that it takes to decide is real,
// and a loop is counted as taking at least that long.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "bench/timing.hpp"
#include "simulator/simulator.hpp"

namespace {

using clutil::Seconds, clutil::detail::Machine;

constexpr double kSlowestRate = 1e8;
constexpr size_t kCostParts = 32;

// Speeds of 1:2:4:8, and a loop whose middle is ten times as dear as its ends.
Machine Ranks(size_t count, Seconds perfect) {
  std::vector<double> cost(kCostParts);
  for (size_t i = 0; i < kCostParts; ++i)
    cost[i] =
        1 - 0.82 * std::cos(2 * std::numbers::pi * (static_cast<double>(i) + 0.5) / kCostParts);
  Machine machine;
  double rate = 0;
  for (size_t rank = 0; rank < count; ++rank) {
    machine.devices.push_back({.name = fmt::format("rank {}", rank),
                               .compute_units = 64,
                               .items_per_second = kSlowestRate * (1 << rank % 4),
                               .cost = cost,
                               .width = 65536,
                               .latency = Seconds(2e-3),
                               .noise = 0.05});
    rate += machine.devices.back().items_per_second;
  }
  machine.items = static_cast<uint64_t>(rate * perfect.count());
  return machine;
}

}  // namespace

int main() {
  constexpr Seconds kPerfect{10};
  fmt::print("{:14}{:>11}{:>11}{:>11}\n", "simulated", "efficiency", "ranges", "root busy");
  for (size_t count = 16; count <= 1024; count *= 2) {
    const Machine machine = Ranks(count, kPerfect);
    clutil::detail::Simulation run;
    const Seconds deciding(bench::Seconds([&] { run = Simulate(machine, clutil::PinaPolicy()); }));
    fmt::print("{:14}{:11.3f}{:11}{:11.3f}\n", fmt::format("{} ranks", count),
               kPerfect / std::max(run.time, deciding), run.chunks.size(), deciding / run.time);
    std::fflush(stdout);
  }
}
