#include "jobs/task_run.hpp"

#include <fmt/core.h>

#include <utility>

#include "api/run_loop.hpp"
#include "report/loop_trace.hpp"

namespace clutil::detail {
namespace {

thread_local const RuntimeState* in_body_of = nullptr;

Report CallBody(const TaskSpec& task, RuntimeState& runtime, LoopContext context) {
  const auto body = [&](Chunk& chunk) {
    const auto leave = [](const RuntimeState* /*runtime*/) { in_body_of = nullptr; };
    const std::unique_ptr<const RuntimeState, decltype(leave)> scope(in_body_of = &runtime, leave);
    (*task.body)(chunk);
  };
  return RunBodyLoop(runtime, task.settings, body, std::move(context));
}

// A trace has it as a loop of one index, on a device of its own.
Report CallFunction(const TaskSpec& task, RuntimeState& runtime, const LoopContext& context) {
  const Stopwatch stopwatch;
  Report report{task.name, "host function", {}, {{.name = "host", .items = 1, .chunks = 1}}};
  std::exception_ptr error;
  try {
    (*task.function)();
  } catch (...) {
    error = std::current_exception();
  }
  const Seconds time = report.devices[0].busy = report.seconds = stopwatch.Now();
  report.devices[0].bound = Bound::kCompute;
  if (runtime.tracer) {
    LoopTrace trace(*runtime.tracer, report, {.range = {0, 1}}, stopwatch.Moment({}),
                    context.lineage);
    trace.Add({.range = {0, 1}, .finished = time, .kernel = {{}, time, time}});
    trace.End(report, time, error ? "an exception" : "");
  }
  if (error) std::rethrow_exception(error);
  return report;
}

/// Tells why a task did not run. Those that need it in turn give the same cause.
class SkippedTask : public Error {
 public:
  SkippedTask(const std::string& task, const std::string& cause)
      : Error(fmt::format("task {} did not run, as {}", task, cause)), cause_(cause) {}
  const char* cause() const { return cause_.what(); }

 private:
  std::runtime_error cause_;
};

}  // namespace

TaskOutcome Perform(const TaskSpec& task, RuntimeState& runtime, LoopContext context) noexcept {
  try {
    if (task.function) return {CallFunction(task, runtime, context)};
    context.required_device = task.device;
    if (task.body) return {CallBody(task, runtime, std::move(context))};
    return {RunLaunch(runtime, task.settings, task.launch, std::move(context))};
  } catch (...) {
    return {{task.name}, std::current_exception()};
  }
}

void RefuseInBody(const RuntimeState& runtime) {
  if (in_body_of != &runtime) return;
  throw Error(
      "the body of a job cannot submit or wait for another job, which may need its device; do so "
      "in "
      "a task of AddHost");
}

TaskOutcome Unstarted(const TaskSpec& task) {
  const Range indices = Geometry::Of(task.settings).indices();
  return {{.name = task.name, .unfinished = std::vector(indices.empty() ? 0 : 1, indices)},
          nullptr,
          false};
}

TaskOutcome Skipped(const TaskSpec& task, const TaskRun& needed) {
  if (!needed.outcome->error) {
    TaskOutcome outcome = Unstarted(task);
    outcome.report.notes = {
        fmt::format("it did not run, as task {} was cancelled", needed.spec->name)};
    return outcome;
  }
  std::string cause = fmt::format("task {} failed", needed.spec->name);
  try {
    std::rethrow_exception(needed.outcome->error);
  } catch (const SkippedTask& earlier) {
    cause = earlier.cause();
  } catch (const std::exception& error) {
    cause += fmt::format(": {}", error.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no message
  }
  return {{task.name}, std::make_exception_ptr(SkippedTask(task.name, cause))};
}

}  // namespace clutil::detail
