#pragma once

#include "emulator/counters.hpp"
#include "kernels.hpp"
#include "support/loops.hpp"

namespace clutil::test {

/// A driver's only device serves twice, in two contexts.
inline std::vector<Device> AtLeastTwoDevices() {
  const Runtime all;
  std::vector<Device> devices(all.devices().begin(), all.devices().end());
  if (devices.size() == 1) devices.emplace_back(devices[0].id());
  return devices;
}

inline bool IsCpu(const Device& device) { return device.info().type == DeviceType::kCpu; }

/// Where none is a CPU, C++ needs the host, which a runtime has only if it adopts no device.
inline std::vector<Device> DevicesForCxx() {
  std::vector<Device> devices = AtLeastTwoDevices();
  if (std::ranges::none_of(devices, IsCpu)) devices.clear();
  return devices;
}

/// CTest runs these suites on two real PoCL devices, and on emulated ones with memory of their own.
class LoopTest : public testing::Test {
 protected:
  // However busy the host is, no chunk is run twice.
  explicit LoopTest(std::vector<Device> devices = AtLeastTwoDevices())
      : runtime({.adopt = std::move(devices), .patience = Seconds::max()}) {}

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

  Runtime runtime;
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

}  // namespace clutil::test
