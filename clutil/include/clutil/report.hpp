#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "clutil/devices/error.hpp"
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
  Bound bound = Bound::kUnknown;
  /// The best variant for it, as far as is known now. Empty unless the kernel is a combined one.
  std::string variant;
  std::string tuning;  ///< What else measurement has changed, in words, such as "groups of 64".
  /// Those of its items that the call left running on `Array`s, and that `busy` leaves out.
  uint64_t ahead = 0;
};

/// What a kernel was found, or promised, to do with an array.
struct ArrayReport {
  std::string name;    ///< The parameter's.
  std::string access;  ///< In words, with the line and a remedy if that costs speed.

  friend bool operator==(const ArrayReport&, const ArrayReport&) = default;
};

/// A device refused work, failed at it, or was far too late with it.
struct Failure {
  size_t device = 0;  ///< Position in `Report::devices`.
  Range indices;
  cl_int status = CL_SUCCESS;  ///< As in `Error`.
  std::string what;
};

/// Who ran what, and how fast. Print it with `<<`; that text is for people and may change.
struct Report {
  std::string name;  ///< The loop's, or else the kernel's.
  std::string policy;
  Seconds seconds{};
  /// In the order of `Runtime::devices`. The host follows them if it runs a C++ variant with no
  /// OpenCL CPU to stand for it.
  std::vector<DeviceReport> devices;
  std::vector<Range> unfinished;   ///< The indices that a cancelled loop did not run.
  std::vector<Failure> failures;   ///< In order, and at most 8 for each device.
  std::vector<std::string> notes;  ///< Anything else worth knowing.
  std::vector<ArrayReport> arrays;

  bool cancelled() const { return !unfinished.empty(); }
};

std::ostream& operator<<(std::ostream& out, const Report& report);

/// A loop began and could not finish: no device was left, its deadline passed, or a failure left
/// results half written. Each index has run exactly once, or is in one of two lists.
class LoopError : public Error {
 public:
  LoopError(const Error& error, Report report, std::vector<Range> uncertain)
      : Error(error), report_(std::move(report)), uncertain_(std::move(uncertain)) {}

  /// Its `unfinished` indices took no effect, but for what they may have written to an array
  /// that the kernel does not read.
  const Report& report() const noexcept { return report_; }
  /// These indices may have taken effect, or some of it.
  const std::vector<Range>& uncertain() const noexcept { return uncertain_; }

 private:
  Report report_;
  std::vector<Range> uncertain_;
};

}  // namespace clutil
