#include "scheduler/model_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "scheduler/json_error.hpp"

namespace clutil::detail {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
/// Longer names are cut, which with `kMostModelDevices` keeps a file within `kMaxModelBytes`.
constexpr size_t kLongestName = 256;
/// A model, its devices, a device, its tuning, the beaten configurations, a configuration and its
/// group.
constexpr int kDeepestNesting = 7;
/// Every variant that a kernel may have, and the other configurations of one of them.
constexpr size_t kMostBeaten = 48;
/// A round has four parts, and is scored as soon as it has them all.
constexpr size_t kMostLegsInRound = 3;
/// Only so many are written, which keeps a file within `kMaxModelBytes`.
constexpr size_t kMostScalars = 1024;

/// The values that a number may have, wider than any hardware needs. Those too near 0 become 0.
struct Bounds {
  double least;
  double most;
};
constexpr Bounds kTime{0, 1e6};
constexpr Bounds kCountdown{-1e9, 1e9};
constexpr Bounds kItems{0, 1e19};
constexpr Bounds kRelativeCost{0, 1e9};
constexpr Bounds kAge{0, 1e12};
constexpr Bounds kCount{0, 1e6};
constexpr Bounds kScore{-1e3, 1e3};
constexpr Bounds kOrder{-1e4, 1e4};
constexpr double kNegligible = 1e-18;

/// Calls `visit(key, member, bounds)` for each of a device's numbers and lists of numbers.
template <class Model, class Visit>
void ForEachNumber(Model& model, Visit visit) {
  visit("kernel_s", model.kernel, kTime);
  visit("upload_s", model.upload, kTime);
  visit("download_s", model.download, kTime);
  visit("moving_s", model.moving, kTime);
  visit("shape", model.shape, kRelativeCost);
  visit("width", model.width, kItems);
  visit("most_width", model.most_width, kItems);
  visit("latency_s", model.latency, kTime);
  visit("setup_s", model.setup, kTime);
  visit("retry_in_s", model.retry_in, kCountdown);
  visit("transfer_beside_cpu_s", model.transfer_beside_cpu, kTime);
}

/// The same for a `Tuning`.
template <class Model, class Visit>
void ForEachTuningNumber(Model& tuning, Visit visit) {
  visit("item_s", tuning.item, kTime);
  visit("worked_s", tuning.worked, kAge);
  visit("rematch_at_s", tuning.retry_at, kAge);
  visit("credit_s", tuning.credit, kCountdown);
  visit("compile_s", tuning.compile, kTime);
  visit("shown", tuning.shown, kCount);
}

Json Write(double value, Bounds bounds) {
  return std::isnan(value) ? 0 : std::clamp(value, bounds.least, bounds.most);
}

Json Write(Seconds value, Bounds bounds) { return Write(value.count(), bounds); }

Json Write(const std::ranges::range auto& values, Bounds bounds) {
  Json list = Json::array();
  for (const auto value : values) list.push_back(Write(value, bounds));
  return list;
}

template <class Number>
void Read(const Json& json, const char* key, Bounds bounds, Number& number) {
  if constexpr (std::ranges::range<Number>) {
    if (!json.is_array() || json.size() != number.size()) {
      throw DamagedModel(fmt::format("\"{}\" is not a list of {} numbers", key, number.size()));
    }
    for (size_t i = 0; i < number.size(); ++i) Read(json[i], key, bounds, number[i]);
  } else {
    const double value = json.is_number() ? json.get<double>() : std::nan("");
    if (!(value >= bounds.least && value <= bounds.most)) {
      throw DamagedModel(
          fmt::format("\"{}\" is not a number from {} to {}", key, bounds.least, bounds.most));
    }
    number = static_cast<Number>(std::abs(value) < kNegligible ? 0 : value);
  }
}

Json WriteConfig(const LaunchConfig& config) {
  return {{"variant", config.variant.substr(0, kLongestName)},
          {"group", config.group},
          {"copied", config.copied}};
}

LaunchConfig ReadConfig(const Json& json) {
  LaunchConfig config{.variant = json.at("variant").get<std::string>(),
                      .copied = json.at("copied").get<bool>()};
  Read(json.at("group"), "group", kCount, config.group);
  return config;
}

Json WriteTuning(const Tuning& tuning) {
  Json json{{"best", WriteConfig(tuning.best)}, {"beaten", Json::array()}};
  for (const LaunchConfig& config : tuning.beaten) {
    if (json["beaten"].size() < kMostBeaten) json["beaten"].push_back(WriteConfig(config));
  }
  ForEachTuningNumber(tuning, [&](const char* key, const auto& member, Bounds bounds) {
    json[key] = Write(member, bounds);
  });
  if (const std::optional<Trial>& trial = tuning.trial) {
    json["duel"] = {{"challenger", WriteConfig(trial->challenger)},
                    {"score", trial->score},
                    {"legs", trial->parts},
                    {"last", {trial->last.begin, trial->last.end}},
                    {"round_s", Write(trial->round, kTime)}};
  }
  return json;
}

Trial ReadDuel(const Json& json) {
  Trial trial{ReadConfig(json.at("challenger"))};
  Read(json.at("score"), "score", kScore, trial.score);
  Read(json.at("legs"), "legs", kCount, trial.parts);
  std::array<uint64_t, 2> last{};
  Read(json.at("last"), "last", kItems, last);
  trial.last = {last[0], last[1]};
  if (!trial.last.empty())
    trial.round.resize(std::min(json.at("round_s").size(), kMostLegsInRound));
  Read(json.at("round_s"), "round_s", kTime, trial.round);
  return trial;
}

Tuning ReadTuning(const Json& json) {
  Tuning tuning{ReadConfig(json.at("best"))};
  const Json& beaten = json.at("beaten");
  if (!beaten.is_array() || beaten.size() > kMostBeaten) {
    throw DamagedModel(fmt::format("\"beaten\" is not a list of at most {}", kMostBeaten));
  }
  for (const Json& config : beaten) tuning.beaten.push_back(ReadConfig(config));
  ForEachTuningNumber(tuning, [&](const char* key, auto& member, Bounds bounds) {
    Read(json.at(key), key, bounds, member);
  });
  if (json.contains("duel")) tuning.trial = ReadDuel(json.at("duel"));
  return tuning;
}

DeviceModel ReadDeviceModel(const Json& json) {
  DeviceModel model{.name = json.at("name").get<std::string>(),
                    .shape = std::vector<float>(json.at("shape").empty() ? 0 : kCells),
                    .width_settled = json.at("width_settled").get<bool>(),
                    .retried = json.value("retried", false),
                    .doubted = json.at("doubted").get<bool>()};
  ForEachNumber(model, [&](const char* key, auto& member, Bounds bounds) {
    Read(json.at(key), key, bounds, member);
  });
  if (!model.shape.empty() && std::ranges::max(model.shape) == 0) {
    throw DamagedModel("\"shape\" has no measured cell");
  }
  if (json.contains("tuning")) model.tuning = ReadTuning(json.at("tuning"));
  return model;
}

Json WriteCost(const SplitCost& cost) {
  return {{"recent_s", Write(cost.recent, kTime)}, {"rested_s", Write(cost.rested, kAge)}};
}

SplitCost ReadCost(const Json& json) {
  SplitCost cost;
  Read(json.at("recent_s"), "recent_s", kTime, cost.recent);
  Read(json.at("rested_s"), "rested_s", kAge, cost.rested);
  return cost;
}

Json WriteLastRuns(const LoopModel& model) {
  Json scalars = Json::array();
  for (const auto [least, most] : model.scalars) {
    if (scalars.size() < kMostScalars) scalars.push_back(Json::array({least, most}));
  }
  return {{"size_class", model.size_class},
          {"sharing", WriteCost(model.sharing)},
          {"balancing", WriteCost(model.balancing)},
          {"scalars", std::move(scalars)}};
}

void ReadLastRuns(const Json& json, LoopModel& model) {
  Read(json.at("size_class"), "size_class", kCount, model.size_class);
  model.sharing = ReadCost(json.at("sharing"));
  model.balancing = ReadCost(json.at("balancing"));
  const Json& scalars = json.at("scalars");
  if (!scalars.is_array() || scalars.size() > kMostScalars)
    throw DamagedModel(fmt::format("\"scalars\" is not a list of at most {}", kMostScalars));
  for (const Json& scalar : scalars) {
    std::array<int, 2> orders{};
    Read(scalar, "scalars", kOrder, orders);
    model.scalars.push_back({orders[0], orders[1]});
  }
}

Json Parse(std::string_view text) {
  if (text.size() > kMaxModelBytes) {
    throw DamagedModel(fmt::format("it is longer than {} bytes", kMaxModelBytes));
  }
  return Json::parse(
      text, [](int depth, Json::parse_event_t, Json&) { return depth <= kDeepestNesting; });
}

}  // namespace

std::string WriteModel(const LoopModel& model) {
  Json devices = Json::array();
  for (const DeviceModel& device : model.devices) {
    if (devices.size() == kMostModelDevices) break;
    Json json{{"name", device.name.substr(0, kLongestName)},
              {"width_settled", device.width_settled},
              {"retried", device.retried},
              {"doubted", device.doubted}};
    ForEachNumber(device, [&](const char* key, const auto& member, Bounds bounds) {
      json[key] = Write(member, bounds);
    });
    if (device.tuning != Tuning{}) json["tuning"] = WriteTuning(device.tuning);
    devices.push_back(std::move(json));
  }
  const Json json{{"version", kVersion},
                  {"loop", model.loop.substr(0, kLongestName)},
                  {"devices", std::move(devices)},
                  {"last_runs", WriteLastRuns(model)}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

LoopModel ReadModel(std::string_view text) {
  try {
    const Json json = Parse(text);
    const Json& version = json.at("version");
    if (!version.is_number_unsigned() || version == 0)
      throw DamagedModel("\"version\" is not a positive whole number");
    if (version.get<uint64_t>() > kVersion) {
      throw NewerModel(fmt::format("it has version {} of the format, and this library reads {}",
                                   version.get<uint64_t>(), kVersion));
    }
    const Json& devices = json.at("devices");
    if (!devices.is_array() || devices.size() > kMostModelDevices) {
      throw DamagedModel(fmt::format("\"devices\" is not a list of at most {}", kMostModelDevices));
    }
    LoopModel model{.loop = json.value("loop", "")};
    for (const Json& device : devices) model.devices.push_back(ReadDeviceModel(device));
    if (json.contains("last_runs")) ReadLastRuns(json.at("last_runs"), model);
    return model;
  } catch (const Json::exception& error) {
    throw DamagedModel(WithoutCode(error));
  }
}

}  // namespace clutil::detail
