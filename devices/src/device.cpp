#include "clutil/devices/device.hpp"

#include <algorithm>

#include "devices/calls.hpp"
#include "devices/device_info.hpp"

namespace clutil {
namespace {

std::shared_ptr<const DeviceInfo> Describe(cl_device_id id) {
  if (id == nullptr) throw Error("a Device needs a cl_device_id, not null", CL_INVALID_DEVICE);
  return std::make_shared<const DeviceInfo>(detail::QueryDevice(id));
}

// PoCL lists the parent where a context was made for a sub-device.
bool Contains(cl_context context, cl_device_id id) {
  const auto members =
      detail::QueryList<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  while (id != nullptr && std::ranges::count(members, id) == 0) {
    id = detail::Query<cl_device_id>(clGetDeviceInfo, id, CL_DEVICE_PARENT_DEVICE);
  }
  return id != nullptr;
}

}  // namespace

Device::Device(cl_device_id id) : info_(Describe(id)) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(info_->platform), 0};
  context_ = detail::Create("create a context for " + info_->name, clCreateContext, properties, 1U,
                            &id, nullptr, nullptr);
}

Device::Device(cl_context context, cl_device_id id)
    : info_(Describe(id)), context_(Handle<cl_context>::Share(context)) {
  if (context == nullptr || !Contains(context, id)) {
    throw Error(info_->name + " is not in the given context; pass the context that was made for it",
                CL_INVALID_CONTEXT);
  }
}

}  // namespace clutil
