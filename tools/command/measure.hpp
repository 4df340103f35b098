#pragma once

#include <functional>
#include <string_view>

#include "clutil/program.hpp"
#include "clutil/runtime.hpp"

namespace clutil::tools {

/// The arithmetic of the item that `Measurements` counts in.
inline constexpr double kFlopsPerItem = 32768;

/// Rates are per second.
struct Measurements {
  Seconds latency{};  ///< From enqueue to start.
  Seconds launch{};   ///< The time of a kernel that does nothing.
  double items_rate = 0;
  double width = 0;
  double memory_rate = 0;  ///< Bytes read and written by a copying kernel.
  double upload_rate = 0;  ///< From pinned memory.
  double download_rate = 0;
  double unpinned_rate = 0;    ///< The slower direction, for ordinary memory.
  bool shares_memory = false;  ///< Kernels write to host memory, and mapping it copies nothing.
};

Program CompileMeasurements(const Runtime& runtime);

/// Takes a second or two, and names each step as it begins.
Measurements Measure(const Program& program, const Device& device,
                     const std::function<void(std::string_view)>& on_step);

}  // namespace clutil::tools
