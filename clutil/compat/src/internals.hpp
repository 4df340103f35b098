#pragma once

#include <utility>

#include "clutil/compat/errors.hpp"
#include "clutil/compat/kernel.hpp"
#include "clutil/compat/loop.hpp"
#include "clutil/devices/error.hpp"

namespace clutil::compat {

/// The library's way into the interface's types.
struct Internals {
  static clUtil::Device DeviceAt(std::shared_ptr<SharedDevice> shared) {
    return clUtil::Device(std::move(shared));
  }
  static const std::shared_ptr<SharedDevice>& Of(const clUtil::Device& device) {
    return device.shared_;
  }
  static Allocation& Of(const clUtil::Memory& memory) { return *memory.allocation_; }
  static const std::string& NameOf(const clUtil::PINAScheduler& scheduler) {
    return scheduler.name_;
  }
  static auto SizesOf(const clUtilGrid& grid) { return std::tie(grid.global_, grid.local_); }
  static auto PartsOf(clUtil::Platform& platform) {
    return std::tie(platform.info_, platform.devices_);
  }
};

/// Runs `action`, and throws the library's errors as the interface's.
template <class Action>
decltype(auto) Translated(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw clUtilException(error.what());
  }
}

}  // namespace clutil::compat
