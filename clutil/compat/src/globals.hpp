#pragma once

#include <optional>
#include <vector>

#include "clutil/compat/device.hpp"
#include "clutil/runtime.hpp"
#include "devices/event.hpp"

namespace clutil::compat {

/// The interface's process-wide state. It is never destroyed, so static objects may use it to the
/// end.
struct Globals {
  std::vector<clUtil::Device> devices;  ///< Empty until they are fetched.
  std::vector<clUtil::Platform> platforms;
  std::vector<size_t> groups;  ///< By device.
  size_t current = 0;
  bool initialized = false;
  bool autotuned = false;
  std::optional<detail::Clock::time_point> profiling_since;
  /// Ends at exit, to write its models and its trace; `TheRuntime` makes another if one is needed.
  std::optional<Runtime> runtime;
};

Globals& TheGlobals();
/// The same, with its devices. Throws `clUtilException` if there are none.
Globals& Fetched();
Runtime TheRuntime();

}  // namespace clutil::compat
