#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace_report/losses.hpp"
#include "trace_report/trace_reader.hpp"

namespace clutil::tools {

/// Unlike loops that a program runs in turn, again and again, as a solver does in each time step.
struct Steps {
  std::vector<std::string> loops;  ///< Their names, in order.
  size_t count = 0;
  // Of the median step, by each measure.
  Seconds time{};      ///< In its loops.
  uint64_t bytes = 0;  ///< Up and down.
  double moved = 0;    ///< The sum of its loops' `MovedShare`s.
  TimeSpent spent{};   ///< In all steps.
};

/// Nothing unless such steps make up most of the trace's loops.
std::optional<Steps> StepsOf(const Trace& trace);

/// The part of a loop that runs on another device than in the loop before; 0 unless both keep data
/// on the devices, and this one has sent some.
double MovedShare(const TracedLoop& before, const TracedLoop& loop);

}  // namespace clutil::tools
