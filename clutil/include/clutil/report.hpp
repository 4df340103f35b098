#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"
#include "clutil/scheduler/range.hpp"

namespace clutil {

/// One device's part in a loop.
struct DeviceReport {
  std::string name;
  uint64_t items = 0;  ///< Work-items, before any rounding up to groups.
  uint64_t chunks = 0;
  Seconds busy{};  ///< Spent in kernels or bodies.
  uint64_t bytes_up = 0;
  uint64_t bytes_down = 0;
  std::string left_out;  ///< Why it ran nothing or was stopped early; otherwise empty.
};

/// Who ran what, and how fast. Print it with `<<`; that text is for people and may change.
struct Report {
  std::string name;  ///< The loop's, or else the kernel's.
  std::string policy;
  Seconds seconds{};
  std::vector<DeviceReport> devices;  ///< In the order of `Runtime::devices`.
  std::vector<Range> unfinished;      ///< The indices that a cancelled loop did not run.
  std::vector<std::string> notes;     ///< Anything else worth knowing.

  bool cancelled() const { return !unfinished.empty(); }
};

std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace clutil
