#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace clutil::detail {

/// The place and the cause, without the parser's "[json.exception…]".
inline std::string WithoutCode(const nlohmann::json::exception& error) {
  const std::string message = error.what();
  return message.substr(message.find(' ') + 1);
}

}  // namespace clutil::detail
