#pragma once

#include <gmock/gmock.h>

#include <clutil/clutil.hpp>
#include <cstdint>
#include <numeric>
#include <ostream>
#include <vector>

#include "kernels.hpp"
#include "tests/emulator/counters.hpp"
#include "tests/support/scratch.hpp"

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

/// CTest runs these suites on two real PoCL devices, and on emulated ones with memory of their own.
class LoopTest : public testing::Test {
 protected:
  /// A kernel of a program that calls no work-item function but `get_global_id`.
  Kernel Plain(const char* name) const { return runtime.Compile(kernels::kPlain).GetKernel(name); }
  /// A kernel of a program that calls the others too.
  Kernel Grouped(const char* name) const {
    return runtime.Compile(kernels::kGrouped).GetKernel(name);
  }
  size_t device_count() const { return runtime.devices().size(); }
  bool shares_memory(size_t device) const {
    return runtime.devices()[device].info().shares_host_memory;
  }

  Runtime runtime{{.models = false}};
};

/// For tests that look at what the driver was asked to do.
class EmulatedTest : public LoopTest {
 protected:
  uint64_t Count(uint64_t emulator::Counters::*counter) const {
    uint64_t total = 0;
    for (const Device& device : runtime.devices()) {
      total += emulator::CountersOf(device.id()).value().*counter;
    }
    return total;
  }
};

}  // namespace test
}  // namespace clutil
