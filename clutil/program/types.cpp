#include "program/types.hpp"

#include <fmt/format.h>

#include <bit>

namespace clutil::detail {

// Signedness does not change the bits. The host holds a `half` as a 16-bit integer.
bool SameLanes(const DataType& host, const DataType& device) {
  const auto is_float = [](const DataType& type) {
    return type.number == Number::kFloat && type.lane_size > 2;
  };
  return host.lane_size == device.lane_size && is_float(host) == is_float(device);
}

std::string NameOf(const DataType& type) {
  if (type.number == Number::kNone || type.lane_size > 8) {
    return fmt::format("a type of {} bytes", type.size);
  }
  constexpr const char* kIntegers[] = {"char", "short", "int", "long"};
  constexpr const char* kFloats[] = {"", "half", "float", "double"};
  const int width = std::countr_zero(type.lane_size);
  const size_t lanes = type.size / type.lane_size;
  return fmt::format("{}{}{}", type.number == Number::kUnsigned ? "u" : "",
                     type.number == Number::kFloat ? kFloats[width] : kIntegers[width],
                     lanes > 1 ? std::to_string(lanes) : "");
}

bool SuitsValue(const DataType& host, const DataType& device) {
  if (device.size == 0) return true;
  const bool opaque = host.number == Number::kNone || device.number == Number::kNone;
  return host.size == device.size && (opaque || SameLanes(host, device));
}

}  // namespace clutil::detail
