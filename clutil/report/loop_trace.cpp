#include "report/loop_trace.hpp"

#include <fmt/core.h>

#include <utility>

#include "report/readable.hpp"

namespace clutil::detail {
namespace {

// Bounds what a loop of very many chunks holds, and is more than most loops have.
constexpr size_t kChunksPerPart = 1024;
// A loop that hangs, or is interrupted, leaves all but this much of its story.
constexpr Seconds kTimePerPart{0.1};

}  // namespace

LoopTrace::LoopTrace(Tracer& tracer, const Report& report, const LoopState& loop,
                     Clock::time_point start, const std::optional<Lineage>& lineage)
    : tracer_(tracer),
      loop_{.id = lineage ? lineage->id : tracer.file().NewLoopId(),
            .name = report.name,
            .policy = report.policy,
            .range = loop.range,
            .items_per_index = loop.items_per_index,
            .start = start - tracer.file().opened(),
            .runtime = tracer.id(),
            .resident = loop.resident} {
  if (lineage) {
    loop_.client = lineage->client;
    loop_.after = lineage->after;
  }
  loop_.devices.reserve(report.devices.size());
  for (const DeviceReport& device : report.devices) loop_.devices.push_back({device.name});
}

void LoopTrace::Add(const ChunkRecord& chunk) {
  loop_.chunks.push_back(chunk);
  Share(chunk.finished);
}

void LoopTrace::Share(Seconds now) {
  const bool news = !loop_.chunks.empty() || shared_ == Seconds::zero();
  if (loop_.chunks.size() < kChunksPerPart && !(news && now - shared_ > kTimePerPart)) return;
  tracer_.Add(loop_);
  loop_.chunks.clear();
  shared_ = now;
}

void LoopTrace::End(Report& report, Seconds time, std::string error) {
  loop_.ended = true;
  loop_.time = time;
  loop_.error = std::move(error);
  loop_.notes = report.notes;
  loop_.failures = report.failures.size();
  for (const Failure& failure : report.failures) {
    loop_.notes.push_back(fmt::format("{} failed on indices [{}, {}): {}",
                                      report.devices[failure.device].name, failure.indices.begin,
                                      failure.indices.end, failure.what));
  }
  if (report.cancelled() && loop_.error.empty()) loop_.notes.emplace_back("it was cancelled");
  for (size_t i = 0; i < loop_.devices.size(); ++i) {
    loop_.devices[i].left_out = report.devices[i].left_out;
    loop_.devices[i].config = ConfigText(report.devices[i]);
  }
  std::string problem = tracer_.Add(std::move(loop_));
  if (!problem.empty()) report.notes.push_back(std::move(problem));
}

}  // namespace clutil::detail
