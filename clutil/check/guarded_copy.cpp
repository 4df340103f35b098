#include "check/guarded_copy.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "memory/resident_array.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// A guard zone is as long as its array, within these bounds, and a multiple of any alignment.
constexpr uint64_t kShortestGuard = 256 << 10;
constexpr uint64_t kLongestGuard = 16 << 20;
constexpr uint64_t kGuardUnit = 4096;
// Sums in another order differ by a rounding for each term at worst. Short ones get this many.
constexpr uint64_t kLeastRoundings = 1024;

// Calls `visit` with a value of the type of a lane. The inside of a struct is not known.
template <class Visit>
void WithLane(const DataType& type, const Visit& visit) {
  const size_t size =
      type.number == Number::kNone ? std::min<size_t>(type.alignment, 4) : type.lane_size;
  if (type.number == Number::kFloat && size == sizeof(float)) return visit(float{});
  if (type.number == Number::kFloat && size == sizeof(double)) return visit(double{});
  if (size == 8) return visit(int64_t{});
  if (size == 4) return visit(int32_t{});
  size == 2 ? visit(uint16_t{}) : visit(uint8_t{});
}

// Integers stay among the array's own values, or 0 and 1. Other numbers go somewhat beyond them.
template <class T>
void CorruptLanes(Contents& contents, const RangeSet& parts, const Contents& source, Range proper,
                  bool high) {
  T most{};
  for (uint64_t at = proper.begin; at + sizeof(T) <= proper.end; at += sizeof(T)) {
    const T value = Load<T>(source, at);
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isfinite(value)) most = std::max(most, std::abs(value));
    } else {
      most = std::max(most, value);
    }
  }
  for (const Range bytes : parts) {
    for (uint64_t at = RoundUp(bytes.begin, sizeof(T)); at + sizeof(T) <= bytes.end;
         at += sizeof(T)) {
      T value = high ? most : static_cast<T>(Load<T>(source, at) == 0);
      if constexpr (std::is_floating_point_v<T>) value = (2 * most + 1) * (high ? 1 : -1);
      std::memcpy(&contents[at], &value, sizeof value);
    }
  }
}

template <class T>
std::optional<uint64_t> FindBeyondRounding(const Contents& a, const Contents& b, Range bytes,
                                           uint64_t items,
                                           const std::vector<const Contents*>& parts) {
  const double tolerance =
      static_cast<double>(std::max(items, kLeastRoundings)) * std::numeric_limits<T>::epsilon();
  for (uint64_t at = bytes.begin; at < bytes.end; at += sizeof(T)) {
    const double x = Load<T>(a, at);
    const double y = Load<T>(b, at);
    if (x == y || (std::isnan(x) && std::isnan(y))) continue;
    double scale = std::max(std::abs(x), std::abs(y));
    for (const Contents* part : parts) {
      if (const double term = Load<T>(*part, at); std::isfinite(term)) scale += std::abs(term);
    }
    if (!std::isfinite(x - y) || std::abs(x - y) > tolerance * scale) return at;
  }
  return std::nullopt;
}

}  // namespace

Range Changed(const Contents& a, const Contents& b, Range bytes) {
  if (bytes.empty() || std::memcmp(&a[bytes.begin], &b[bytes.begin], bytes.size()) == 0) return {};
  while (a[bytes.begin] == b[bytes.begin]) ++bytes.begin;
  while (a[bytes.end - 1] == b[bytes.end - 1]) --bytes.end;
  return bytes;
}

GuardedCopy::GuardedCopy(const Launch& launch, size_t index)
    : index_(index),
      name_(launch.signature().parameters[index].name),
      three_lanes_(launch.signature().parameters[index].type.number != Number::kNone &&
                   launch.signature().parameters[index].type_name.ends_with('3')) {
  const ReductionArgument* const reduction = launch.reduction(index);
  if (!reduction) array_ = &*std::ranges::find(launch.arrays(), index, &SlicedArray::index);
  type_ = reduction ? reduction->type : array_->element();
  const uint64_t bytes = reduction ? reduction->bytes : array_->size_bytes();
  guard_ = RoundUp(std::clamp(bytes, kShortestGuard, kLongestGuard), kGuardUnit);
  initial_.resize(bytes + 2 * guard_);
  if (reduction) {
    given_ = initial_;
    std::copy_n(reduction->data, bytes, &given_[guard_]);
    for (uint64_t at = 0; at < bytes; at += type_.size) {
      std::memcpy(&initial_[guard_ + at], reduction->identity.data(), type_.size);
    }
  } else if (bytes > 0) {
    // Of a longer `Array`, other loops or the host may be using the rest.
    const Range known = array_->resident() ? array_->extent() : Range{0, bytes};
    if (array_->resident()) array_->resident()->BringHome(SetOf(known));
    array_->Host(known).PackInto(&initial_[guard_ + known.begin]);
  }
}

Range GuardedCopy::Slice(Range indices) const {
  if (!array_) return proper();
  const Range bytes = array_->Span(indices);
  return {guard_ + bytes.begin, guard_ + bytes.end};
}

Range GuardedCopy::Writes(Range indices) const {
  if (!array_ || array_->plan().scratch) return Slice(indices);
  const Range bytes = Hull(array_->Writes(indices));
  return {guard_ + bytes.begin, guard_ + bytes.end};
}

RangeSet GuardedCopy::AllBut(RangeSet bytes) const {
  for (Range& part : bytes) part = {guard_ + part.begin, guard_ + part.end};
  return Difference({all()}, bytes);
}

RangeSet GuardedCopy::Unread(Range indices) const {
  const RangeSet outside =
      array_ ? AllBut(array_->Touched(indices)) : Difference({all()}, SetOf(proper()));
  return written() ? Difference(outside, SetOf(Writes(indices))) : outside;
}

RangeSet GuardedCopy::Unwritten(Range indices) const {
  return array_ && !array_->plan().scratch ? AllBut(array_->Writes(indices)) : Unread(indices);
}

Range GuardedCopy::OfElements(Range elements) const {
  return {guard_ + elements.begin * type_.size, guard_ + elements.end * type_.size};
}

int64_t GuardedCopy::ElementAt(uint64_t byte) const {
  return byte >= guard_ ? static_cast<int64_t>((byte - guard_) / type_.size)
                        : -static_cast<int64_t>(DivideRoundingUp(guard_ - byte, type_.size));
}

void GuardedCopy::Corrupt(Contents& contents, const RangeSet& bytes, Poison poison) const {
  const bool high = poison == Poison::kHigh;
  if (high && type_.number == Number::kNone) {
    // Of a struct, the only other values known to be harmless are those of other elements.
    const uint64_t shift = DivideRoundingUp(elements(), 2) * type_.size;
    for (const Range inside : Intersection(bytes, SetOf(proper()))) {
      for (uint64_t at = inside.begin; at < inside.end; ++at)
        contents[at] = initial_[guard_ + (at - guard_ + shift) % proper().size()];
    }
    return;
  }
  WithLane(type_, [&](auto lane) {
    CorruptLanes<decltype(lane)>(contents, bytes, initial_, proper(), high);
  });
}

std::optional<uint64_t> GuardedCopy::FindDifference(
    const Contents& a, const Contents& b, Range bytes, uint64_t items,
    const std::vector<const Contents*>& parts) const {
  const Range changed = Changed(a, b, bytes);
  if (changed.empty()) return std::nullopt;
  std::optional<uint64_t> found = changed.begin;
  if (array_ && !array_->whole()) return SameElements(a, b, bytes) ? std::nullopt : found;
  WithLane(type_, [&](auto lane) {
    if constexpr (std::is_floating_point_v<decltype(lane)>) {
      found = FindBeyondRounding<decltype(lane)>(a, b, bytes, items, parts);
    }
  });
  return found && array_ && SameElements(a, b, bytes) ? std::nullopt : found;
}

// Work-items that take their places from an atomic counter may do so in any order.
bool GuardedCopy::SameElements(const Contents& a, const Contents& b, Range bytes) const {
  const auto fingerprint = [&](const Contents& contents) {
    size_t sum = 0;
    for (uint64_t at = bytes.begin; at < bytes.end; at += type_.size) {
      sum +=
          std::hash<std::string_view>{}({reinterpret_cast<const char*>(&contents[at]), type_.size});
    }
    return sum;
  };
  return fingerprint(a) == fingerprint(b);
}

}  // namespace clutil::detail
