// The numbers in this file describe a population of machines; none of them tunes a policy.
#include "simulator/random_machine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "scheduler/rng.hpp"

namespace clutil::detail {
namespace {

/// A ramp, a peak, a wave or blocks, with a mean of 1.
std::vector<double> RandomCost(Rng& rng, size_t parts) {
  const uint64_t form = rng.Below(4);
  const double contrast = rng.LogBetween(2, std::array{20, 50, 10, 8}.at(form));
  const double centre = rng.Between(0, 1);
  const double spread = rng.LogBetween(0.02, 0.15);
  std::vector<double> cost;
  double height = 0;
  for (size_t part = 0; part < parts; ++part) {
    const double x = (static_cast<double>(part) + 0.5) / static_cast<double>(parts);
    if (form == 0) height = centre < 0.5 ? x : 1 - x;
    if (form == 1) height = std::exp(-std::pow((x - centre) / spread, 2));
    if (form == 2) height = (1 + std::sin(x / spread + 2 * std::numbers::pi * centre)) / 2;
    if (form == 3 && part % (1 + parts / 12) == 0) height = rng.Chance(0.5) ? 1 : 0;
    cost.push_back(1 + (contrast - 1) * height);
  }
  const double mean = std::accumulate(cost.begin(), cost.end(), 0.0) / static_cast<double>(parts);
  for (double& part : cost) part /= mean;
  return cost;
}

void AddCosts(Rng& rng, Machine& machine) {
  const size_t parts = 5 + rng.Below(36);
  const double kind = rng.Between(0, 1);
  if (kind < 0.4) return;
  const std::vector<double> shared = RandomCost(rng, parts);
  const std::vector<double> on_cpus = kind < 0.8 ? shared : RandomCost(rng, parts);
  for (SimulatedDevice& device : machine.devices) {
    device.cost = kind > 0.93 ? RandomCost(rng, parts) : device.is_cpu ? on_cpus : shared;
  }
}

/// Its speed is relative to the other devices'.
SimulatedDevice RandomDevice(Rng& rng, bool is_cpu, double speed_spread) {
  SimulatedDevice device{.name = is_cpu ? "cpu" : "gpu", .is_cpu = is_cpu};
  device.compute_units = static_cast<uint32_t>(is_cpu ? rng.LogBetween(4, 64)  //
                                                      : rng.LogBetween(16, 160));
  device.items_per_second = rng.LogBetween(1, speed_spread);
  if (is_cpu && rng.Chance(0.15)) device.items_per_second = speed_spread / rng.LogBetween(30, 1e4);
  const bool wide = !is_cpu && rng.Chance(0.15);
  const double per_unit = wide ? rng.LogBetween(256, 2048) : rng.LogBetween(16, is_cpu ? 64 : 256);
  device.width = std::round(per_unit * device.compute_units);
  device.latency = Seconds(rng.LogBetween(30e-6, wide ? 3e-3 : 300e-6));
  return device;
}

/// Adds what depends on the device's absolute speed.
void AddQuirks(Rng& rng, SimulatedDevice& device, Seconds duration) {
  // No schedule comes near the optimum with launches much longer than this.
  const double longest_launch = (device.is_cpu ? 0.2 : 0.08) * duration.count();
  device.width = std::clamp(longest_launch * device.items_per_second, 1.0, device.width);
  if (!device.is_cpu && rng.Chance(0.8)) {
    const double headroom = rng.Chance(0.2) ? rng.LogBetween(0.5, 2) : rng.LogBetween(5, 200);
    device.link_bytes_per_second = headroom * Machine().bytes_per_item * device.items_per_second;
  }
  if (rng.Chance(0.08)) {
    device.slow_after = duration * rng.Between(0.1, 0.8);
    device.slow_factor = std::pow(rng.Between(1.5, 5), rng.Chance(0.7) ? 1 : -1);
  }
}

}  // namespace

Machine RandomMachine(uint64_t seed, Seconds duration) {
  Rng rng(seed);
  Machine machine{.items = static_cast<uint64_t>(rng.LogBetween(3e5, rng.Chance(0.7) ? 4e6 : 1e9))};
  const size_t count = rng.Chance(0.6) ? 2 + rng.Below(2) : 1 + rng.Below(8);
  const size_t cpu = rng.Chance(0.85) ? rng.Below(count) : count;
  const double speed_spread = rng.LogBetween(2, 30);
  const double noise = rng.Chance(0.3) ? rng.Between(0.05, 0.3) : 0;
  double speed = 0;
  for (size_t device = 0; device < count; ++device) {
    machine.devices.push_back(RandomDevice(rng, device == cpu, speed_spread));
    speed += machine.devices.back().items_per_second;
  }
  for (SimulatedDevice& device : machine.devices) {
    device.items_per_second *= static_cast<double>(machine.items) / (speed * duration.count());
    device.noise = noise;
    AddQuirks(rng, device, duration);
  }
  AddCosts(rng, machine);
  return machine;
}

}  // namespace clutil::detail
