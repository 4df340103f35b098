#pragma once

// Batcher's bitonic sorting network, as a graph of nothing but two-key filters.

#include <clutil/stream.hpp>
#include <cstdint>
#include <vector>

namespace samples {

inline clutil::FilterGraph Exchange(bool up) {
  return clutil::Filter<int32_t>("exchange", {.pop = 2, .push = 2}, R"(
      const int low = min(peek(0), peek(1)), high = max(peek(0), peek(1));
      push(up ? low : high);
      push(up ? high : low);)")
      .Constant("up", up ? 1 : 0);
}

/// Sorts each block of `keys` that rises and then falls.
inline clutil::FilterGraph Merge(uint64_t keys, bool up) {
  if (keys == 2) return Exchange(up);
  const clutil::RoundRobin halves{{keys / 2}};
  return clutil::Pipeline({SplitJoin(clutil::RoundRobin(), std::vector(keys / 2, Exchange(up))),
                           SplitJoin(halves, std::vector(2, Merge(keys / 2, up)), halves)});
}

/// Sorts each block of `keys`, a power of two.
inline clutil::FilterGraph BitonicSort(uint64_t keys, bool up = true) {
  if (keys == 2) return Exchange(up);
  const clutil::RoundRobin halves{{keys / 2}};
  return clutil::Pipeline(
      {SplitJoin(halves, {BitonicSort(keys / 2, true), BitonicSort(keys / 2, false)}, halves),
       Merge(keys, up)});
}

}  // namespace samples
