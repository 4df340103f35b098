#include "emulator/timing.hpp"

#include <algorithm>
#include <cmath>

namespace emulator {
namespace {

// Noise averages out over longer launches, so that a few lucky ones cannot beat the optimum.
constexpr double kNoiseSeconds = 0.01;

}  // namespace

Timing::Timing(const clutil::detail::Machine& machine)
    : items_(static_cast<double>(machine.items)) {
  for (const auto& spec : machine.devices) devices_.push_back({spec});
}

Span Timing::Book(Device& device, const Command& command, double now, double ready) {
  if (command.fetched > 0) ready = Book(device, {Engine::kUpload, command.fetched}, now, ready).end;
  Span span{now, std::max(now, ready)};
  double& free_at = device.free_at[static_cast<size_t>(command.engine)];
  if (command.engine != Engine::kNone) {
    span.start = std::max({span.start, now + device.spec.latency.count(), free_at});
  }
  span.end = span.start;
  Counters& counters = device.counters;
  if (command.engine == Engine::kCompute) {
    if (first_launch_ == 0) first_launch_ = now;
    span.end += KernelSeconds(device, command, span.start);
    counters.items += command.amount;
  } else if (command.engine != Engine::kNone) {
    span.end += static_cast<double>(command.amount) / device.spec.link_bytes_per_second;
    (command.engine == Engine::kUpload ? counters.bytes_up : counters.bytes_down) += command.amount;
  }
  if (device.failed()) span.end = kNever;
  free_at = span.end;
  return span;
}

double Timing::KernelSeconds(const Device& device, const Command& command, double start) {
  const clutil::detail::SimulatedDevice& spec = device.spec;
  const auto first = static_cast<double>(command.first);
  const auto count = static_cast<double>(command.amount);
  const double cost =
      command.cost * spec.MeanCost(std::min(first / items_, 1.0), (first + count) / items_);
  double seconds = std::max(count, spec.width) * cost / spec.items_per_second;
  const double noise = spec.noise * std::min(1.0, std::sqrt(kNoiseSeconds / seconds));
  seconds *= std::uniform_real_distribution(1 - noise, 1 + noise)(random_);
  const double unaffected =
      std::clamp(first_launch_ - start + spec.slow_after.count(), 0.0, seconds);
  return unaffected + (seconds - unaffected) * spec.slow_factor + spec.launch.count();
}

}  // namespace emulator
