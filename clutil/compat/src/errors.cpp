#include "clutil/compat/errors.hpp"

#include <fmt/core.h>

#include <mutex>
#include <set>

#include "devices/calls.hpp"

const char* clUtilGetErrorCode(cl_int status) {
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;  // static destructors may still ask
  const std::scoped_lock lock(mutex);
  return names.insert(clutil::detail::StatusName(status)).first->c_str();
}

void clutil::compat::CheckStatus(cl_int status, const char* file, int line) {
  if (status == CL_SUCCESS) return;
  throw clUtilException(fmt::format("{}:{}: {}", file, line, detail::StatusName(status)));
}
