#pragma once

#include <string>
#include <string_view>

#include "clutil/report.hpp"
#include "scheduler/range_set.hpp"

namespace clutil::detail {

/// For each device. One that fails now and then throughout a long loop must not fill the report.
inline constexpr ptrdiff_t kMostFailures = 8;

inline constexpr const char* kNoDeviceLeft = "no device is left";

/// What has gone wrong in a loop, kept for its report or for the error that ends it.
class FailureLog {
 public:
  explicit FailureLog(Report& report) : report_(report) {}

  void Note(size_t device, Range indices, const Error& what);
  /// Throws `LoopError` if any index is `uncertain`, or is unfinished and was not `cancelled`. It
  /// blames the deadline if that has passed, and `otherwise` gives this reason.
  void ThrowUnlessFinished(const RangeSet& uncertain, bool cancelled, Seconds deadline,
                           std::string_view otherwise = kNoDeviceLeft) const;

 private:
  /// Takes the uncertain indices out of the report's unfinished ones.
  [[noreturn]] void Throw(const RangeSet& uncertain, std::string_view reason) const;

  Report& report_;
  cl_int status_ = CL_SUCCESS;  // of the last failure that had one
};

}  // namespace clutil::detail
