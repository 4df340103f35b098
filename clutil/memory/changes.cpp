#include "memory/changes.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace clutil::detail {
namespace {

template <class T, class Merge>
void MergeEach(const std::byte* before, const std::byte* after, std::byte* merged, size_t count,
               Merge merge) {
  for (size_t at = 0; at + sizeof(T) <= count; at += sizeof(T)) {
    T values[3];
    std::memcpy(&values[0], merged + at, sizeof(T));
    std::memcpy(&values[1], before + at, sizeof(T));
    std::memcpy(&values[2], after + at, sizeof(T));
    const T result = merge(values[0], values[1], values[2]);
    std::memcpy(merged + at, &result, sizeof(T));
  }
}

// Every copy began with the array's own values. A sum must count those once; a minimum need not
// care.
template <class T>
void Reduce(AtomicOp::Kind kind, const std::byte* before, const std::byte* after, std::byte* merged,
            size_t count) {
  using Kind = AtomicOp::Kind;
  using Signed = std::make_signed_t<T>;
  MergeEach<T>(before, after, merged, count, [kind](T all, T was, T is) {
    switch (kind) {
      case Kind::kAdd:
        return all + (is - was);
      case Kind::kXor:
        return all ^ is ^ was;
      case Kind::kAnd:
        return all & is;
      case Kind::kOr:
        return all | is;
      case Kind::kSignedMin:
        return static_cast<Signed>(is) < static_cast<Signed>(all) ? is : all;
      case Kind::kSignedMax:
        return static_cast<Signed>(is) > static_cast<Signed>(all) ? is : all;
      case Kind::kUnsignedMin:
        return std::min(all, is);
      default:
        return std::max(all, is);
    }
  });
}

}  // namespace

void MergeChanges(AtomicOp reduction, const std::byte* before, const std::byte* after,
                  std::byte* merged, size_t count) {
  if (reduction.bytes == 4) return Reduce<uint32_t>(reduction.kind, before, after, merged, count);
  if (reduction.bytes == 8) return Reduce<uint64_t>(reduction.kind, before, after, merged, count);
  for (size_t i = 0; i < count; ++i) merged[i] = after[i] != before[i] ? after[i] : merged[i];
}

void ApplyChanges(const std::byte* before, const std::byte* after, const HostBytes& array) {
  for (uint64_t at = array.bytes.begin; at < array.bytes.end; ++at) {
    if (after[at] != before[at]) *array.Address(at) = after[at];
  }
}

}  // namespace clutil::detail
