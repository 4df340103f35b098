#include "clutil/jobs/src/task_run.hpp"

#include <fmt/core.h>

#include <utility>

#include "clutil/src/forms.hpp"
#include "clutil/src/trace/loop_trace.hpp"

namespace clutil::detail {
namespace {

// A trace has it as a loop of one index, on a device of its own.
Report CallFunction(const TaskSpec& task, RuntimeState& runtime, const Errand& errand) {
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
                    errand.lineage);
    trace.Add({.range = {0, 1}, .finished = time, .kernel = {{}, time, time}});
    trace.End(report, time, error ? "an exception" : "");
  }
  if (error) std::rethrow_exception(error);
  return report;
}

/// Tells why a task did not run. Those that need it in turn give the same cause.
class Forgoing : public Error {
 public:
  Forgoing(const std::string& task, const std::string& cause)
      : Error(fmt::format("task {} did not run, as {}", task, cause)), cause_(cause) {}
  const char* cause() const { return cause_.what(); }

 private:
  std::runtime_error cause_;
};

}  // namespace

TaskOutcome Perform(const TaskSpec& task, RuntimeState& runtime, Errand errand) noexcept {
  try {
    if (task.function) return {CallFunction(task, runtime, errand)};
    const std::stop_callback wake(errand.cancel, [gate = errand.gate] { gate->bell().Ring(); });
    errand.required_device = task.device;
    if (task.body) return {RunBodyLoop(runtime, task.settings, *task.body, std::move(errand))};
    return {RunLaunch(runtime, task.settings, task.launch, std::move(errand))};
  } catch (...) {
    return {{task.name}, std::current_exception()};
  }
}

TaskOutcome Unstarted(const TaskSpec& task) {
  const Range indices = Geometry::Of(task.settings).indices();
  return {{.name = task.name, .unfinished = std::vector(indices.empty() ? 0 : 1, indices)},
          nullptr,
          false};
}

TaskOutcome Forgone(const TaskSpec& task, const TaskRun& needed) {
  if (!needed.outcome->error) {
    TaskOutcome outcome = Unstarted(task);
    outcome.report.notes = {
        fmt::format("it did not run, as task {} was cancelled", needed.spec->name)};
    return outcome;
  }
  std::string cause = fmt::format("task {} failed", needed.spec->name);
  try {
    std::rethrow_exception(needed.outcome->error);
  } catch (const Forgoing& earlier) {
    cause = earlier.cause();
  } catch (const std::exception& error) {
    cause += fmt::format(": {}", error.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no message
  }
  return {{task.name}, std::make_exception_ptr(Forgoing(task.name, cause))};
}

}  // namespace clutil::detail
