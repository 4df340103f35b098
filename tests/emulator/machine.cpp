#include "tests/emulator/machine.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

namespace emulator {
namespace {

// Noise averages out over longer launches, so that a few lucky ones cannot beat the optimum.
constexpr double kNoiseSeconds = 0.01;

// `cost` divides the loop into equal parts.
double MeanCost(const std::vector<double>& cost, double items, double first, double count) {
  const double part = items / static_cast<double>(cost.size());
  double total = 0;
  for (size_t i = 0; i < cost.size(); ++i) {
    const double begin = static_cast<double>(i) * part;
    const double end = i + 1 == cost.size() ? kNever : begin + part;
    total += cost[i] * std::max(0.0, std::min(first + count, end) - std::max(first, begin));
  }
  return total / count;
}

}  // namespace

Machine::Machine(const char* path) {
  const auto file = nlohmann::json::parse(std::ifstream(path));
  items_ = file.at("items");
  for (const nlohmann::json& spec : file.at("devices")) {
    devices_.push_back({
        .name = spec.at("name"),
        .cpu = spec.at("type") == "cpu",
        .compute_units = spec.value("compute_units", 8U),
        .items_per_s = spec.at("items_per_s"),
        .cost = spec.value("cost", std::vector{1.0}),
        .width = spec.value("width", 1.0),
        .latency_s = spec.value("latency_s", 0.0),
        .link_bytes_per_s = spec.value("link_bytes_per_s", 0.0),
        .slow_after_s = spec.value("slow_after_s", kNever),
        .slow_factor = spec.value("slow_factor", 1.0),
        .noise = spec.value("noise", 0.0),
        .max_alloc = spec.value("max_alloc", uint64_t{0}),
        .fail_after_launches = spec.value("fail_after_launches", uint64_t{UINT64_MAX}),
        .fault = spec.value("fault", ""),
    });
  }
}

Span Machine::Book(Device& device, Command command, double now, double ready) {
  Span span{now, std::max(now, ready)};
  double& free_at = device.free_at[static_cast<size_t>(command.engine)];
  if (command.engine != Engine::kNone) {
    span.start = std::max({span.start, now + device.latency_s, free_at});
  }
  span.end = span.start;
  if (command.engine == Engine::kCompute) {
    if (first_launch_ == 0) first_launch_ = now;
    span.end += KernelSeconds(device, command, span.start);
    device.counters.items += command.amount;
  } else if (command.engine != Engine::kNone) {
    span.end += static_cast<double>(command.amount) / device.link_bytes_per_s;
    Counters& counters = device.counters;
    (command.engine == Engine::kUpload ? counters.bytes_up : counters.bytes_down) += command.amount;
  }
  if (device.Shows("hang")) span.end = kNever;
  free_at = span.end;
  return span;
}

double Machine::KernelSeconds(const Device& device, Command command, double start) {
  const auto count = static_cast<double>(command.amount);
  const double cost = MeanCost(device.cost, items_, static_cast<double>(command.first), count);
  double seconds = std::max(count, device.width) * cost / device.items_per_s;
  const double noise = device.noise * std::min(1.0, std::sqrt(kNoiseSeconds / seconds));
  seconds *= std::uniform_real_distribution(1 - noise, 1 + noise)(random_);
  const double unaffected = std::clamp(first_launch_ + device.slow_after_s - start, 0.0, seconds);
  return unaffected + (seconds - unaffected) * device.slow_factor;
}

}  // namespace emulator
