#include "executor/scalar_watch.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "scheduler/pina/constants.hpp"
#include "scheduler/priors.hpp"

namespace clutil::detail {
namespace {

// Of a large struct, only so many words are watched.
constexpr size_t kMostLanes = 32;

template <class T>
int OrderOf(const char* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  constexpr int kMost = std::numeric_limits<double>::max_exponent;
  const int least = std::is_integral_v<T> ? -1 : -kMost;
  return std::clamp(std::ilogb(static_cast<double>(value)), least, kMost);
}

// The members of a struct are taken for `int`s. A `float` then seems never to change much.
int OrderOf(const char* bytes, size_t size, Number number) {
  if (number == Number::kFloat && size == sizeof(float)) return OrderOf<float>(bytes);
  if (number == Number::kFloat && size == sizeof(double)) return OrderOf<double>(bytes);
  if (number == Number::kUnsigned && size == sizeof(uint64_t)) return OrderOf<uint64_t>(bytes);
  if (number == Number::kUnsigned && size == sizeof(uint32_t)) return OrderOf<uint32_t>(bytes);
  return size >= sizeof(int64_t)   ? OrderOf<int64_t>(bytes)
         : size >= sizeof(int32_t) ? OrderOf<int32_t>(bytes)
         : size >= sizeof(int16_t) ? OrderOf<uint16_t>(bytes)
                                   : OrderOf<uint8_t>(bytes);
}

}  // namespace

ScalarWatch::ScalarWatch(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    const auto* value = std::get_if<ValueArgument>(&argument);
    if (value == nullptr) continue;
    const size_t lane = value->type.lane_size > 0 ? value->type.lane_size : sizeof(int32_t);
    for (size_t i = 0; i < std::min(value->bytes.size() / lane, kMostLanes); ++i)
      orders_.push_back(OrderOf(&value->bytes[i * lane], lane, value->type.number));
  }
}

bool ScalarWatch::Recall(const LoopState& loop, const LoopModel* prior) {
  if (orders_.empty() || prior == nullptr) return false;
  priors_ = MatchDevices(loop, prior);
  return !AreFamiliarTo(*prior);
}

// Small chunks and cold caches can double a time without any help from the scalars.
void ScalarWatch::Collect(const Report& report) {
  Seconds expected{};
  Seconds measured{};
  for (size_t i = 0; i < priors_.size(); ++i) {
    if (!priors_[i]->measured()) continue;
    expected += priors_[i]->kernel * static_cast<double>(report.devices[i].items);
    measured += report.devices[i].busy;
  }
  other_cost_ = std::max(expected, measured) >
                kOtherData * kOtherData * std::min(expected, measured) + kLaunchTime;
}

}  // namespace clutil::detail
