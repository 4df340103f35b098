#pragma once

#include <stdexcept>
#include <string>

#include "clutil/devices/opencl.hpp"

namespace clutil {

/// Every failure that the library reports. The message names the cause and, if any, the remedy.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, cl_int status = CL_SUCCESS)
      : std::runtime_error(message), status_(status) {}

  /// What the failing OpenCL call returned; `CL_SUCCESS` if no call failed.
  cl_int status() const noexcept { return status_; }

 private:
  cl_int status_;
};

}  // namespace clutil
