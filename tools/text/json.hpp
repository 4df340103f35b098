#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace clutil::tools {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 are replaced. An `indent` of -1 gives one line.
inline std::string JsonText(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace clutil::tools
