#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clutil/report.hpp"

namespace clutil::detail {

/// For each device. One that fails now and then throughout a long loop must not fill the report.
inline constexpr ptrdiff_t kMostFailures = 8;

/// What has gone wrong in a loop, kept for its report or for the error that ends it.
class Setbacks {
 public:
  explicit Setbacks(Report& report) : report_(report) {}

  void Note(size_t device, Range indices, const Error& what);
  /// These indices may have taken effect, or some of it.
  void Doubt(Range indices) { uncertain_.push_back(indices); }
  bool in_doubt() const { return !uncertain_.empty(); }

  /// Throws `LoopError` if anything is in doubt, or is unfinished and was not `cancelled`.
  void ThrowUnlessFinished(bool cancelled, Seconds deadline) const;

 private:
  /// Takes the doubted indices out of the report's unfinished ones.
  [[noreturn]] void Throw(std::string_view reason) const;

  Report& report_;
  std::vector<Range> uncertain_;
  cl_int status_ = CL_SUCCESS;  // of the last failure that had one
};

}  // namespace clutil::detail
