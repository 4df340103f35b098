#include "scheduler/src/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

namespace clutil::detail {
namespace {

using Json = nlohmann::json;

/// Bounds on quantities that must be positive or finite, far beyond those of any hardware.
constexpr double kTiny = 1e-9;
constexpr double kHuge = 1e18;
/// Room for a million parts of a cost curve.
constexpr size_t kMostBytes = 16 << 20;

double Number(const Json& object, const char* key, std::optional<double> fallback, double least,
              double most = kHuge) {
  if (fallback && !object.contains(key)) return *fallback;
  const double value = object.at(key).get<double>();
  if (value >= least && value <= most) return value;
  throw BadMachine(fmt::format("\"{}\" is {}; it must be from {} to {}", key, value, least, most));
}

SimulatedDevice ReadDevice(const Json& json) {
  SimulatedDevice device{
      .name = json.at("name").get<std::string>(),
      .is_cpu = json.at("type") == "cpu",
      .divisible = json.value("divisible", false),
      .compute_units = static_cast<uint32_t>(Number(json, "compute_units", 8, 1, 1e6)),
      .items_per_second = Number(json, "items_per_s", std::nullopt, kTiny),
      .cost = json.value("cost", std::vector<double>{1}),
      .width = Number(json, "width", 1, 1),
      .latency = Seconds(Number(json, "latency_s", 0, 0)),
      .link_bytes_per_second = Number(json, "link_bytes_per_s", 0, kTiny),
      .noise = Number(json, "noise", 0, 0, 1),
      .slow_after = Seconds(Number(json, "slow_after_s", Seconds::max().count(), 0)),
      .slow_factor = Number(json, "slow_factor", 1, kTiny),
      .interference = Number(json, "interference", 0, 0, 0.99),
      .launch = Seconds(Number(json, "launch_s", 0, 0)),
      .compile = Seconds(Number(json, "compile_s", 0, 0)),
      .fail_after_launches = static_cast<size_t>(Number(json, "fail_after_launches", kHuge, 0))};
  if (device.cost.empty() || std::ranges::min(device.cost) < kTiny) {
    throw BadMachine("\"cost\" must be a list of positive numbers");
  }
  const std::string fault = json.value("fault", "refuse");
  if (fault != "refuse" && fault != "hang") throw BadMachine(R"("fault" must be refuse or hang)");
  device.hangs = fault == "hang";
  return device;
}

}  // namespace

double SimulatedDevice::MeanCost(double from, double to) const {
  const auto parts = static_cast<double>(cost.size());
  const double begin = from * parts;
  const double end = std::min(to * parts, parts);
  const size_t first = std::min(static_cast<size_t>(begin), cost.size() - 1);
  if (end <= static_cast<double>(first + 1)) return cost[first];
  double total = 0;
  for (size_t part = first; static_cast<double>(part) < end; ++part) {
    const auto edge = static_cast<double>(part);
    total += cost[part] * (std::min(end, edge + 1) - std::max(begin, edge));
  }
  return total / (end - begin);
}

Machine ReadMachine(std::string_view text) {
  if (text.size() > kMostBytes) throw BadMachine(fmt::format("it is over {} bytes", kMostBytes));
  try {
    const Json json = Json::parse(text);
    Machine machine{.items = static_cast<uint64_t>(Number(json, "items", std::nullopt, 1))};
    for (const Json& device : json.at("devices")) machine.devices.push_back(ReadDevice(device));
    if (machine.devices.empty()) throw BadMachine("\"devices\" is empty");
    return machine;
  } catch (const Json::exception& error) {
    throw BadMachine(error.what());
  }
}

}  // namespace clutil::detail
