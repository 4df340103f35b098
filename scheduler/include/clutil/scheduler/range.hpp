#pragma once

#include <cstdint>

namespace clutil {

/// The half-open interval [begin, end) of loop indices or array elements.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  constexpr uint64_t size() const { return empty() ? 0 : end - begin; }
  constexpr bool empty() const { return end <= begin; }
  friend constexpr bool operator==(Range, Range) = default;
};

}  // namespace clutil
