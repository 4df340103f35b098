#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "clutil/devices/handle.hpp"

namespace clutil {

namespace detail {
struct HostDevice;
}

enum class DeviceType { kCpu, kGpu, kAccelerator };

/// What a driver says about a device. For anything else, pass `id` to `clGetDeviceInfo`.
struct DeviceInfo {
  cl_device_id id = nullptr;
  cl_platform_id platform = nullptr;
  DeviceType type = DeviceType::kCpu;
  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  std::string platform_name;
  std::string platform_version;
  std::string extensions;  ///< Separated by spaces.
  uint32_t compute_units = 0;
  uint32_t address_bits = 0;
  uint64_t memory_bytes = 0;
  uint64_t max_buffer_bytes = 0;
  uint64_t max_constant_bytes = 0;
  uint64_t local_memory_bytes = 0;
  uint64_t max_group_size = 0;
  std::array<uint64_t, 3> max_group_extent{};
  bool shares_host_memory = false;
  bool has_images = false;

  /// Whether `extensions` lists this one, such as "cl_khr_fp64".
  bool Supports(std::string_view extension) const;
};

/// A device and the context that it works in. Copies are cheap and compare equal.
class Device {
 public:
  /// Gives the device a context of its own.
  explicit Device(cl_device_id id);
  /// Shares the caller's context, which must contain the device. A sub-device stays the caller's
  /// to release, after every copy of this object is gone.
  Device(cl_context context, cl_device_id id);

  cl_device_id id() const { return info_->id; }
  cl_context context() const { return context_.get(); }
  const DeviceInfo& info() const { return *info_; }

  friend bool operator==(const Device& a, const Device& b) {
    return a.id() == b.id() && a.context() == b.context();
  }

 private:
  friend struct detail::HostDevice;

  Device() = default;

  std::shared_ptr<const DeviceInfo> info_;
  Handle<cl_context> context_;
};

}  // namespace clutil
