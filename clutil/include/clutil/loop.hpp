#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "clutil/scheduler/policy.hpp"

namespace clutil {

/// How far a loop has come, in indices of its split dimension.
struct Progress {
  uint64_t done = 0;
  uint64_t total = 0;
};

namespace detail {

struct LoopSettings {
  uint32_t dimensions = 1;
  std::array<uint64_t, 3> size{};
  std::array<uint64_t, 3> offset{};
  uint32_t dropped = 0;  ///< Further dimensions of size 1, which only `get_work_dim` counts.
  std::optional<std::array<uint64_t, 3>> group{};
  std::string name{};
  std::optional<AnyPolicy> policy{};
  std::function<void(Progress)> on_progress{};
  std::stop_token stop{};
  Seconds deadline = Seconds::max();
  bool repeatable = false;
  std::optional<size_t> device{};  ///< The only one that may run a kernel.
  /// If false, a loop that could be cut only with a build for its size is one launch instead.
  bool may_build = true;
  bool may_run_ahead = true;
};

struct Internals;

}  // namespace detail

/// The size of a loop in 1 to 3 dimensions, and how to run it. The last dimension is the one split.
/// Unless something counts in its indices, a kernel's loop passes over last dimensions of size 1,
/// and splits another if that moves far less data.
class Loop {
 public:
  Loop(uint64_t nx) : settings_{1, {nx, 1, 1}} {}  // NOLINT(google-explicit-constructor)
  Loop(uint64_t nx, uint64_t ny) : settings_{2, {nx, ny, 1}} {}
  Loop(uint64_t nx, uint64_t ny, uint64_t nz) : settings_{3, {nx, ny, nz}} {}

  /// Fixes the work-group size. The loop is rounded up to whole groups, so the kernel must guard
  /// its own edge. Without this, exactly the loop's work-items run.
  Loop& WorkGroup(uint64_t x, uint64_t y = 1, uint64_t z = 1) {
    settings_.group = {x, y, z};
    return *this;
  }
  /// Starts the last dimension's global ids at `first`. Group ids still start at 0.
  Loop& Offset(uint64_t first) {
    settings_.offset[settings_.dimensions - 1] = first;
    return *this;
  }
  /// The same for every dimension.
  Loop& Offset(uint64_t x, uint64_t y, uint64_t z = 0) {
    settings_.offset = {x, y, z};
    return *this;
  }
  /// Names the loop in its report. Loops of one name share what was learned about their speed.
  Loop& Named(std::string name) {
    settings_.name = std::move(name);
    return *this;
  }
  /// Replaces the runtime's policy for this loop.
  Loop& Schedule(AnyPolicy policy) {
    settings_.policy = std::move(policy);
    return *this;
  }
  /// The same, by a name that `CLUTIL_SCHEDULER` accepts. Throws `Error` for any other.
  Loop& Schedule(std::string_view policy);
  /// Calls `callback` on the calling thread as chunks finish. What it throws ends the loop.
  Loop& OnProgress(std::function<void(Progress)> callback) {
    settings_.on_progress = std::move(callback);
    return *this;
  }
  /// Once a stop is requested no further chunk starts, and the report lists what is unfinished.
  Loop& StopOn(std::stop_token token) {
    settings_.stop = std::move(token);
    return *this;
  }
  /// Throws `LoopError` if the loop has not finished this long after it was called. It still waits
  /// for a device that is working in the caller's memory; see `RuntimeOptions::stage_everything`.
  Loop& Deadline(Seconds limit) {
    settings_.deadline = limit;
    return *this;
  }
  /// Says that the body may be called again for a chunk whose device failed, however far it got.
  Loop& Repeatable() {
    settings_.repeatable = true;
    return *this;
  }

 private:
  friend struct detail::Internals;

  detail::LoopSettings settings_;
};

}  // namespace clutil
