#include "clutil/compat/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "compat/globals.hpp"
#include "compat/internals.hpp"
#include "compat/shared_device.hpp"

namespace clUtil {

using clutil::compat::Fetched, clutil::compat::SharedDevice, clutil::compat::TheGlobals,
    clutil::compat::Translated;

namespace {

size_t Existing(size_t device) {
  const size_t count = Fetched().devices.size();
  if (device < count) return device;
  throw clUtilException(fmt::format("there is no device {}; they are 0 to {}", device, count - 1));
}

}  // namespace

void Device::FetchDevices() { Fetched(); }

void Device::Finalize() {
  Finish();
  TheGlobals() = {};
}

const std::vector<Device>& Device::GetDevices() { return Fetched().devices; }
Device& Device::GetCurrentDevice() { return Fetched().devices[TheGlobals().current]; }
size_t Device::GetCurrentDeviceNum() { return TheGlobals().current; }
void Device::SetCurrentDevice(size_t number) { TheGlobals().current = Existing(number); }

void Device::Flush() {
  for (const Device& device : TheGlobals().devices) device.flush();
}

// One device's failure must not leave the others running.
void Device::Finish() {
  Flush();
  std::exception_ptr failure;
  for (const Device& device : TheGlobals().devices) {
    try {
      device.finish();
    } catch (const clUtilException&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

const DeviceInfo& Device::getDeviceInfo() const { return shared_->info(); }
cl_device_id Device::getDeviceID() const { return shared_->device().id(); }
cl_context Device::getContext() const { return shared_->device().context(); }
size_t Device::getDeviceNumber() const { return shared_->number(); }

cl_kernel Device::getKernel(const std::string& name) const {
  return Translated([&] { return shared_->KernelNamed(name).kernel.get(); });
}

size_t Device::getNumCommandQueues() const { return SharedDevice::kQueues; }
size_t Device::getCommandQueueID() const { return shared_->current_queue(); }
cl_command_queue Device::getCommandQueue() const { return shared_->queue(); }

void Device::setCommandQueue(size_t number) const {
  Translated([&] { shared_->UseQueue(number); });
}

void Device::flush() const {
  Translated([&] { shared_->Flush(); });
}

void Device::finish() const {
  Translated([&] { shared_->Finish(); });
}

void Device::addProfilingEvent(cl_event event) const {
  if (event == nullptr) throw clUtilException("addProfilingEvent was given no event");
  Translated([&] {
    shared_->Follow(clutil::Handle<cl_event>::Share(event), clutil::detail::Clock::now(),
                    "run a command of the program's own");
  });
}

DeviceGroupInfo& DeviceGroupInfo::Get() {
  static DeviceGroupInfo groups;
  return groups;
}

size_t DeviceGroupInfo::numGroups() const { return std::ranges::max(Fetched().groups) + 1; }
size_t DeviceGroupInfo::operator[](size_t device) const {
  return Fetched().groups[Existing(device)];
}

const std::vector<Platform>& Platform::GetPlatforms() { return Fetched().platforms; }

}  // namespace clUtil
