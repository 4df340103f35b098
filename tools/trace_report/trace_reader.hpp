#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <vector>

#include "report/trace.hpp"

namespace clutil::tools {

using detail::TracedDevice, detail::TracedLoop;

struct Trace {
  /// Whole loops, in the order in which they began. One that never `ended` has the `time` of its
  /// last chunk.
  std::vector<TracedLoop> loops;
  bool cut = false;  ///< Later loops were left out.
};

/// Holds only one event's JSON at a time, and limits its size. Throws an `Error` with the place and
/// the cause.
Trace ReadTrace(std::istream& in, const std::function<void()>& on_event = {});

/// The `Error` also names the file. `on_progress` is given the share that has been read.
Trace ReadTraceFile(const std::filesystem::path& path,
                    const std::function<void(double)>& on_progress = {});

}  // namespace clutil::tools
