#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "devices/selection.hpp"
#include "program/analyser.hpp"
#include "scheduler/machine.hpp"

namespace clutil::detail {

/// A runtime's options, with the environment and the defaults filled in.
struct Settings {
  Selection selection;
  AnyPolicy policy = PinaPolicy();
  std::filesystem::path cache_dir;  ///< Absolute, or empty for none.
  bool models = true;
  std::optional<uint64_t> device_memory_limit;
  uint64_t pinned_memory_limit = 0;
  Analyser analyser;
  bool check = false;
  std::filesystem::path trace;  ///< Empty for none.
  bool stage_everything = false;
  bool recover_arrays = true;
  bool run_ahead = true;
  Seconds patience{};
  std::function<void(const Failure&)> on_failure;
  /// It is one rank's, and other ranks may have the devices and cores that it lacks.
  bool in_cluster = false;
  uint32_t most_cores = UINT32_MAX;
  Machine machine;  ///< Without devices, unless a file was named.
};

}  // namespace clutil::detail
