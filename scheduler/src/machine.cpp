#include "scheduler/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <utility>

#include "scheduler/json_error.hpp"

namespace clutil::detail {
namespace {

using Json = nlohmann::json;

/// Bounds on quantities that must be positive or finite, far beyond those of any hardware.
constexpr double kTiny = 1e-9;
constexpr double kHuge = 1e18;
constexpr size_t kMostDevices = 64;
constexpr size_t kMostCostParts = 4096;
/// Long enough for a GPU, for a file that describes no loop of its own.
constexpr double kUsualItems = 1 << 24;

double InRange(const Json& json, std::string_view place, double least, double most = kHuge) {
  if (json.is_number() && json >= least && json <= most) return json.get<double>();
  throw BadMachine(fmt::format("{} is {}; it must be from {} to {}", place,
                               json.is_number() ? json.dump() : "not a number", least, most));
}

/// The fields of an object, with errors that say where it is.
class Fields {
 public:
  Fields(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) Refuse(place_.empty() ? "the file" : place_, "must be an object");
  }

  std::string Place(std::string_view key) const {
    return fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key);
  }
  /// Null only if it is absent and may be.
  const Json* Find(const char* key, bool optional) {
    known_.insert(key);
    if (json_.contains(key)) return &json_[key];
    if (!optional) Refuse(Place(key), "is missing");
    return nullptr;
  }
  double Number(const char* key, std::optional<double> fallback, double least,
                double most = kHuge) {
    const Json* const json = Find(key, fallback.has_value());
    return json != nullptr ? InRange(*json, Place(key), least, most) : *fallback;
  }
  std::string Text(const char* key) {
    if (!Find(key, false)->is_string()) Refuse(Place(key), "must be text");
    return json_[key];
  }
  /// Whether it is `yes`. It must be that or `no`.
  bool Either(const char* key, const Json& yes, const Json& no, bool optional) {
    const Json* const json = Find(key, optional);
    if (json == nullptr || *json == no) return false;
    if (*json != yes) Refuse(Place(key), fmt::format("must be {} or {}", yes.dump(), no.dump()));
    return true;
  }
  const Json& List(const char* key, size_t most) {
    const Json& json = *Find(key, false);
    if (json.is_array() && !json.empty() && json.size() <= most) return json;
    Refuse(Place(key), fmt::format("must be a list of 1 to {} entries", most));
  }
  void RefuseUnknown() const {
    for (const auto& field : json_.items()) {
      if (!known_.contains(field.key())) Refuse(Place(field.key()), "is not a known field");
    }
  }

 private:
  [[noreturn]] static void Refuse(std::string_view place, std::string_view problem) {
    throw BadMachine(fmt::format("{} {}", place, problem));
  }

  const Json& json_;
  std::string place_;
  std::set<std::string> known_{"about"};
};

void ReadCosts(Fields& fields, SimulatedDevice& device) {
  if (fields.Find("cost", true) != nullptr) {
    device.cost.clear();
    for (const Json& part : fields.List("cost", kMostCostParts)) {
      const std::string place = fields.Place(fmt::format("cost[{}]", device.cost.size()));
      device.cost.push_back(InRange(part, place, kTiny));
    }
  }
  if (const Json* const costs = fields.Find("kernel_cost", true)) {
    const Fields kernels(*costs, fields.Place("kernel_cost"));
    for (const auto& kernel : costs->items()) {
      device.kernel_cost[kernel.key()] = InRange(kernel.value(), kernels.Place(kernel.key()), 0);
    }
  }
}

SimulatedDevice ReadDevice(Fields& fields) {
  SimulatedDevice device{
      .name = fields.Text("name"),
      .is_cpu = fields.Either("type", "cpu", "gpu", false),
      .divisible = fields.Either("divisible", true, false, true),
      .compute_units = static_cast<uint32_t>(fields.Number("compute_units", 8, 1, 1e6)),
      .items_per_second = fields.Number("items_per_s", std::nullopt, kTiny),
      .width = fields.Number("width", 1, 1),
      .latency = Seconds(fields.Number("latency_s", 0, 0)),
      .link_bytes_per_second = fields.Number("link_bytes_per_s", 0, kTiny),
      .noise = fields.Number("noise", 0, 0, 1),
      .slow_after = Seconds(fields.Number("slow_after_s", Seconds::max().count(), 0)),
      .slow_factor = fields.Number("slow_factor", 1, kTiny),
      .interference = fields.Number("interference", 0, 0, 0.99),
      .launch = Seconds(fields.Number("launch_s", 0, 0)),
      .compile = Seconds(fields.Number("compile_s", 0, 0)),
      .fail_after_launches = static_cast<size_t>(fields.Number("fail_after_launches", kHuge, 0)),
      .hangs = fields.Either("fault", "hang", "refuse", true),
      .max_alloc = static_cast<uint64_t>(fields.Number("max_alloc", 0, 1))};
  ReadCosts(fields, device);
  fields.Find("measured", true);
  return device;
}

// Files without a version may carry any other fields.
Machine ReadFields(const Json& json) {
  Fields fields(json, "");
  const double version = fields.Number("version", 0, 1);
  if (version > kMachineVersion) {
    throw BadMachine(fmt::format("its version is {}, so it needs a later release", version));
  }
  Machine machine{.items = static_cast<uint64_t>(fields.Number("items", kUsualItems, 1))};
  machine.bytes_per_item = fields.Number("bytes_per_item", machine.bytes_per_item, 0, 1e9);
  for (const Json& entry : fields.List("devices", kMostDevices)) {
    Fields device(entry, fmt::format("devices[{}]", machine.devices.size()));
    machine.devices.push_back(ReadDevice(device));
    if (version > 0) device.RefuseUnknown();
  }
  for (const char* note : {"optimum_s", "best_single_s"}) fields.Find(note, true);
  if (version > 0) fields.RefuseUnknown();
  return machine;
}

}  // namespace

bool SimulatedDevice::fails() const { return static_cast<double>(fail_after_launches) < kHuge; }

double SimulatedDevice::CostOf(std::string_view kernel) const {
  const auto found = kernel_cost.find(kernel);
  return found == kernel_cost.end() ? 1 : found->second;
}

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
  if (text.size() > kMostMachineBytes) {
    throw BadMachine(fmt::format("it is over {} bytes", kMostMachineBytes));
  }
  try {
    return ReadFields(Json::parse(text));
  } catch (const Json::exception& error) {
    throw BadMachine(WithoutCode(error));
  }
}

}  // namespace clutil::detail
