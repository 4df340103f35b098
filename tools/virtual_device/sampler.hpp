#pragma once

#include <memory>

#include "clutil/devices/handle.hpp"
#include "virtual_device/context.hpp"

namespace virtual_device {

struct Sampler : ObjectOf<cl_sampler, CL_INVALID_SAMPLER> {
  std::shared_ptr<Context> context;
  clutil::Handle<cl_sampler> real;  ///< On the member that has the images.
};

}  // namespace virtual_device
