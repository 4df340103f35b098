#include "scheduler/src/model_json.hpp"

#include <nlohmann/json.hpp>

namespace clutil::detail {

std::string WriteModel(const LoopModel& /*model*/) { return R"({"version":1,"devices":[]})"; }

LoopModel ReadModel(std::string_view text) {
  try {
    if (nlohmann::json::parse(text).at("version").get<int>() > 1) {
      throw NewerModel("its format is newer than version 1");
    }
    return {};
  } catch (const nlohmann::json::exception& error) {
    throw DamagedModel(error.what());
  }
}

}  // namespace clutil::detail
