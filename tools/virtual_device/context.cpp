#include "virtual_device/context.hpp"

#include <cstdio>
#include <set>

#include "virtual_device/device.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

std::shared_ptr<Context> NewContext(const cl_context_properties* properties,
                                    Context::Listener listener, void* data) {
  Require(listener != nullptr || data == nullptr, CL_INVALID_VALUE);
  auto context = std::make_shared<Context>();
  context->listener = listener;
  context->listener_data = data;
  if (properties == nullptr) return context;
  const cl_context_properties* pair = properties;
  for (std::set<cl_context_properties> seen; *pair != 0; pair += 2) {
    Require(*pair == CL_CONTEXT_PLATFORM || *pair == CL_CONTEXT_INTEROP_USER_SYNC,
            CL_INVALID_PROPERTY);
    Require(seen.insert(*pair).second, CL_INVALID_PROPERTY);
    Require(*pair != CL_CONTEXT_PLATFORM ||
                pair[1] == reinterpret_cast<cl_context_properties>(ThePlatform()),
            CL_INVALID_PLATFORM);
  }
  context->properties.assign(properties, pair + 1);
  return context;
}

cl_context CreateContext(const cl_context_properties* properties, cl_uint count,
                         const cl_device_id* devices, Context::Listener listener, void* data) {
  const std::shared_ptr<Context> context = NewContext(properties, listener, data);
  Require(count > 0, CL_INVALID_VALUE);
  RequireDevices(count, devices);
  return context->Publish();
}

cl_context CreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                 Context::Listener listener, void* data) {
  const std::shared_ptr<Context> context = NewContext(properties, listener, data);
  RequireDeviceType(type);
  return context->Publish();
}

void GetContextInfo(const Valid<Context>& context, cl_context_info name, Reply reply) {
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return reply(context->references());
    case CL_CONTEXT_NUM_DEVICES:
      return reply(cl_uint{1});
    case CL_CONTEXT_DEVICES:
      return reply(TheDevice());
    case CL_CONTEXT_PROPERTIES:
      return reply(context->properties);
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

void Context::Fail(const std::string& cause) {
  failed = true;
  std::fprintf(stderr, "clutil: %s\n", cause.c_str());
  if (listener != nullptr) listener(cause.c_str(), nullptr, 0, listener_data);
}

void InstallContexts(cl_icd_dispatch& table) {
  table.clCreateContext = Entry<CreateContext>();
  table.clCreateContextFromType = Entry<CreateContextFromType>();
  table.clGetContextInfo = Entry<GetContextInfo>();
  table.clRetainContext = Entry<RetainObject<Context>>();
  table.clReleaseContext = Entry<ReleaseObject<Context>>();
}

}  // namespace virtual_device
