#pragma once

#include <optional>
#include <string>

#include "clutil/report.hpp"
#include "report/tracer.hpp"

namespace clutil::detail {

/// Collects one loop's chunks for a `Tracer`. Its calls must not overlap.
class LoopTrace {
 public:
  /// The report already has the loop's name, policy and devices.
  LoopTrace(Tracer& tracer, const Report& report, const LoopState& loop, Clock::time_point start,
            const std::optional<Lineage>& lineage);

  void Add(const ChunkRecord& chunk);
  /// Passes on what it has, if that is much or it has had it for long.
  void Share(Seconds now);
  void Learn(const LoopState& loop, const LoopModel& model) {
    AddLearned(loop, model, loop_.devices);
  }
  /// `error` is empty if the loop returns. Notes in the report if the trace has stopped growing.
  void End(Report& report, Seconds time, std::string error);

 private:
  Tracer& tracer_;
  TracedLoop loop_;
  Seconds shared_{};
};

}  // namespace clutil::detail
