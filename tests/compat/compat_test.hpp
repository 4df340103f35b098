#pragma once

#include <clUtil.h>
#include <gmock/gmock.h>

#include <numeric>

#include "support/scratch.hpp"

namespace old_style {

using namespace clUtil;  // NOLINT(google-build-using-namespace)
using testing::Each, testing::ElementsAre, testing::HasSubstr;
using Ints = std::vector<cl_int>;

inline Ints Iota(size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

template <class T>
Buffer Holding(const std::vector<T>& values) {
  const Buffer buffer(values.size() * sizeof(T));
  buffer.put(values.data());
  Device::Finish();
  return buffer;
}

template <class T = cl_int>
std::vector<T> ContentsOf(const Memory& memory, size_t count) {
  std::vector<T> values(count);
  memory.get(values.data(), count * sizeof(T));
  Device::Finish();
  return values;
}

template <class... Words>
auto Refuses(const Words&... words) {
  return testing::ThrowsMessage<clUtilException>(testing::AllOf(HasSubstr(words)...));
}

/// Starts on the last device, which has memory of its own where any has.
class Initialized : public testing::Test {
 protected:
  Initialized() {
    const char* files[] = {CLUTIL_KERNELS "/plain.cl", CLUTIL_KERNELS "/routines.cl"};
    Device::InitializeDevices(files, 2, nullptr, "-DOPTION=7");
    Device::SetCurrentDevice(Device::GetDevices().size() - 1);
    Device::GetCurrentDevice().setCommandQueue(0);
  }
};

}  // namespace old_style
