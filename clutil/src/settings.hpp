#pragma once

#include <filesystem>
#include <string_view>

#include "clutil/runtime.hpp"
#include "devices/src/selection.hpp"
#include "scheduler/src/machine.hpp"

namespace clutil::detail {

/// A runtime's options, with the environment and the defaults filled in.
struct Settings {
  Selection selection;
  AnyPolicy policy = PinaPolicy();
  std::filesystem::path cache_dir;  ///< Absolute, or empty for none.
  bool models = true;
  std::optional<uint64_t> device_memory_limit;
  uint64_t pinned_memory_limit = 0;
  bool check = false;
  std::filesystem::path trace;  ///< Empty for none.
  bool stage_everything = false;
  Seconds patience{};
  std::function<void(const Failure&)> on_failure;
  /// It is one rank's, and other ranks may have the devices and cores that it lacks.
  bool in_cluster = false;
  uint32_t most_cores = UINT32_MAX;
  Machine machine;  ///< Without devices, unless a file was named.
};

/// The one place that reads the environment. A bad value is an `Error` even where an option
/// overrides it.
Settings ReadSettings(const RuntimeOptions& options);

/// Throws an `Error` that lists the names. `origin` says where this one came from.
const AnyPolicy& PolicyNamed(std::string_view name, std::string_view origin);

}  // namespace clutil::detail
