#pragma once

#include <vector>

#include "trace_report/losses.hpp"
#include "trace_report/trace_reader.hpp"

namespace clutil::tools {

/// The runs of one loop under one policy on the same devices. It borrows them from a `Trace`.
struct Series {
  std::vector<const TracedLoop*> runs;  ///< In order, and at least one.
  size_t median = 0;                    ///< The position of the run of median time.
  size_t slowest = 0;
  Losses losses{};       ///< Of all runs.
  double moved = 0;      ///< The mean `MovedShare` of its runs.
  bool in_step = false;  ///< It is one of the loops of the trace's `Steps`.

  const TracedLoop& typical() const { return *runs[median]; }
  /// The part of the series' time, which may be 0.
  double Share(Seconds part) const;
};

/// Those that took the most time come first.
std::vector<Series> SeriesOf(const Trace& trace);

}  // namespace clutil::tools
