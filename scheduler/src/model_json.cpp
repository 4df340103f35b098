#include "scheduler/src/model_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "scheduler/src/json_error.hpp"

namespace clutil::detail {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
/// Longer names are cut, which with `kMostModelDevices` keeps a file within `kMaxModelBytes`.
constexpr size_t kLongestName = 256;
/// A model, its devices, a device, its tuning, the beaten ways, a way and its group.
constexpr int kDeepestNesting = 7;
/// Every variant that a kernel may have, and the other ways of one of them.
constexpr size_t kMostBeaten = 48;
/// A round has four legs, and is scored as soon as it has them all.
constexpr size_t kMostLegsInRound = 3;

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
  visit("rematch_at_s", tuning.rematch_at, kAge);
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

Json WriteWay(const Way& way) {
  return {{"variant", way.variant.substr(0, kLongestName)},
          {"group", way.group},
          {"copied", way.copied}};
}

Way ReadWay(const Json& json) {
  Way way{.variant = json.at("variant").get<std::string>(),
          .copied = json.at("copied").get<bool>()};
  Read(json.at("group"), "group", kCount, way.group);
  return way;
}

Json WriteTuning(const Tuning& tuning) {
  Json json{{"best", WriteWay(tuning.best)}, {"beaten", Json::array()}};
  for (const Way& way : tuning.beaten) {
    if (json["beaten"].size() < kMostBeaten) json["beaten"].push_back(WriteWay(way));
  }
  ForEachTuningNumber(tuning, [&](const char* key, const auto& member, Bounds bounds) {
    json[key] = Write(member, bounds);
  });
  if (const std::optional<Duel>& duel = tuning.duel) {
    json["duel"] = {{"challenger", WriteWay(duel->challenger)},
                    {"score", duel->score},
                    {"legs", duel->legs},
                    {"last", {duel->last.begin, duel->last.end}},
                    {"round_s", Write(duel->round, kTime)}};
  }
  return json;
}

Duel ReadDuel(const Json& json) {
  Duel duel{ReadWay(json.at("challenger"))};
  Read(json.at("score"), "score", kScore, duel.score);
  Read(json.at("legs"), "legs", kCount, duel.legs);
  std::array<uint64_t, 2> last{};
  Read(json.at("last"), "last", kItems, last);
  duel.last = {last[0], last[1]};
  if (!duel.last.empty()) duel.round.resize(std::min(json.at("round_s").size(), kMostLegsInRound));
  Read(json.at("round_s"), "round_s", kTime, duel.round);
  return duel;
}

Tuning ReadTuning(const Json& json) {
  Tuning tuning{ReadWay(json.at("best"))};
  const Json& beaten = json.at("beaten");
  if (!beaten.is_array() || beaten.size() > kMostBeaten) {
    throw DamagedModel(fmt::format("\"beaten\" is not a list of at most {}", kMostBeaten));
  }
  for (const Json& way : beaten) tuning.beaten.push_back(ReadWay(way));
  ForEachTuningNumber(tuning, [&](const char* key, auto& member, Bounds bounds) {
    Read(json.at(key), key, bounds, member);
  });
  if (json.contains("duel")) tuning.duel = ReadDuel(json.at("duel"));
  return tuning;
}

DeviceModel ReadDeviceModel(const Json& json) {
  DeviceModel model{.name = json.at("name").get<std::string>(),
                    .shape = std::vector<float>(json.at("shape").empty() ? 0 : kCells),
                    .width_settled = json.at("width_settled").get<bool>(),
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
              {"doubted", device.doubted}};
    ForEachNumber(device, [&](const char* key, const auto& member, Bounds bounds) {
      json[key] = Write(member, bounds);
    });
    if (device.tuning != Tuning{}) json["tuning"] = WriteTuning(device.tuning);
    devices.push_back(std::move(json));
  }
  const Json json{{"version", kVersion},
                  {"loop", model.loop.substr(0, kLongestName)},
                  {"devices", std::move(devices)}};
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
    return model;
  } catch (const Json::exception& error) {
    throw DamagedModel(WithoutCode(error));
  }
}

}  // namespace clutil::detail
