#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "clutil/compat/info.hpp"

namespace clutil {
namespace compat {

class SharedDevice;
struct Internals;

}  // namespace compat
}  // namespace clutil

namespace clUtil {

/// A device with a context, one program and two in-order queues. Copies share all of it.
class Device {
 public:
  /// Finds the devices and compiles nothing. Whatever needs them calls this.
  static void FetchDevices();
  /// Builds the files as one program for every device. A second call does nothing. Binaries are
  /// kept in the folder `cache` or, without one, in the library's cache.
  static void InitializeDevices(const char* const* files, size_t count, const char* cache = nullptr,
                                const char* options = "");
  /// Waits for all devices and lets go of them. They may then be initialised again.
  static void Finalize();

  static const std::vector<Device>& GetDevices();
  static Device& GetCurrentDevice();
  static size_t GetCurrentDeviceNum();
  static void SetCurrentDevice(size_t number);

  /// These act on all devices.
  static void Flush();
  static void Finish();

  static void StartProfiling();
  /// Waits for all devices and writes clUtilProfile.svg. Does nothing without `StartProfiling`.
  static void DumpProfilingData();

  const DeviceInfo& getDeviceInfo() const;
  cl_device_id getDeviceID() const;
  cl_context getContext() const;
  size_t getDeviceNumber() const;
  /// The object that `clUtilEnqueueKernel` launches. It stays the device's.
  cl_kernel getKernel(const std::string& name) const;

  size_t getNumCommandQueues() const;
  size_t getCommandQueueID() const;
  cl_command_queue getCommandQueue() const;
  void setCommandQueue(size_t number) const;

  void flush() const;
  /// Waits for both queues, and throws if a command has failed.
  void finish() const;
  /// Adds a command of the caller's own to the profile. The caller keeps its reference.
  void addProfilingEvent(cl_event event) const;

 private:
  friend struct clutil::compat::Internals;

  explicit Device(std::shared_ptr<clutil::compat::SharedDevice> shared)
      : shared_(std::move(shared)) {}

  std::shared_ptr<clutil::compat::SharedDevice> shared_;
};

/// Devices of one name form a group.
class DeviceGroupInfo {
 public:
  static DeviceGroupInfo& Get();

  size_t numGroups() const;
  size_t operator[](size_t device) const;
  size_t operator[](const Device& device) const { return (*this)[device.getDeviceNumber()]; }
};

class Platform {
 public:
  /// Those that have a device in `Device::GetDevices`.
  static const std::vector<Platform>& GetPlatforms();

  const std::vector<Device>& getDevices() const { return devices_; }
  const PlatformInfo& getPlatformInfo() const { return info_; }

 private:
  friend struct clutil::compat::Internals;

  PlatformInfo info_;
  std::vector<Device> devices_;
};

}  // namespace clUtil
