#pragma once

#include <gmock/gmock.h>

#include <clutil/clutil.hpp>
#include <cstdint>
#include <numeric>
#include <ostream>
#include <vector>

#include "support/scratch.hpp"

namespace clutil {

inline void PrintTo(Range range, std::ostream* out) {
  *out << '[' << range.begin << ", " << range.end << ')';
}

namespace test {

using testing::Each, testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;
using Ints = std::vector<int32_t>;

inline Ints Iota(size_t count, int32_t first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Gives every device a share.
inline Loop Shared(Loop loop) { return loop.Schedule(StaticPolicy()); }

/// Gives the devices many chunks.
inline Loop Chopped(Loop loop, uint64_t indices = 1024) {
  return loop.Schedule(DynamicPolicy(indices));
}

template <class T>
T Total(const Report& report, T DeviceReport::*field) {
  T total{};
  for (const DeviceReport& device : report.devices) total += device.*field;
  return total;
}

}  // namespace test
}  // namespace clutil
