#pragma once

#include <string_view>

#include "clutil/runtime.hpp"
#include "executor/settings.hpp"

namespace clutil::detail {

/// The one place that reads the environment. A bad value is an `Error` even where an option
/// overrides it.
Settings ReadSettings(const RuntimeOptions& options);

/// Throws an `Error` that lists the names. `origin` says where this one came from.
const AnyPolicy& PolicyNamed(std::string_view name, std::string_view origin);

}  // namespace clutil::detail
