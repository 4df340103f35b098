#pragma once

// An OpenCL layer that lets a test fail or hold up any call. The test links it as well.

#include <clutil/devices/opencl.hpp>
#include <cstdint>
#include <functional>
#include <string_view>

namespace faults {

struct Call {
  std::string_view name;
  cl_device_id device;  ///< Null if it concerns none.
  uint64_t bytes;       ///< Of a new buffer on the device; otherwise 0.
};

/// Sees each call first, on its thread, and may block. Unless it returns `CL_SUCCESS`, the call
/// fails with that status and does nothing.
using Rule = std::function<cl_int(const Call&)>;

/// Replaces the rule; an empty one lets all calls pass.
void SetRule(Rule rule);

/// The references to OpenCL objects that the program holds.
int64_t LiveHandles();

}  // namespace faults
