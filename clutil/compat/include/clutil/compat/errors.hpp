#pragma once

#include <CL/cl.h>

#include <stdexcept>
#include <string>

class clUtilException : public std::runtime_error {
 public:
  clUtilException(const std::string& message)  // NOLINT(google-explicit-constructor)
      : std::runtime_error(message) {}
};

/// The constant's name, such as "CL_OUT_OF_RESOURCES".
const char* clUtilGetErrorCode(cl_int status);

/// Throws unless the status is `CL_SUCCESS`, naming it and this line.
#define clUtilCheckError(status) ::clutil::compat::CheckStatus((status), __FILE__, __LINE__)

/// Holds what the interface is built from, none of which is part of it.
namespace clutil {
namespace compat {

void CheckStatus(cl_int status, const char* file, int line);

}  // namespace compat
}  // namespace clutil
