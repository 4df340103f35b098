#include "clutil/compat/loop.hpp"

#include <typeinfo>

#include "api/internals.hpp"
#include "compat/caller.hpp"
#include "compat/globals.hpp"
#include "compat/internals.hpp"
#include "compat/schedulers.hpp"
#include "devices/process.hpp"
#include "executor/execution.hpp"

namespace clutil::compat {
namespace {

using Body = std::function<void(size_t, size_t)>;

/// The program's inclusive indices, and the steps from 0 that the executor counts.
struct Steps {
  size_t start;
  size_t stride;
  size_t end;

  size_t count() const { return (end - start) / stride + 1; }
  size_t First(Range steps) const { return start + steps.begin * stride; }
  size_t Last(Range steps) const {
    return steps.end == count() ? end : start + steps.end * stride - 1;
  }
};

/// Workers take turns at the caller for their bodies, and then wait for their devices side by side.
class OldStyleWork final : public detail::Work {
 public:
  OldStyleWork(const Body& body, Steps steps, Caller& caller)
      : body_(body), steps_(steps), caller_(caller) {}

  std::string Admit(size_t /*device*/, DeviceState& state) const override {
    state.max_queued = 1;
    state.divisible = false;
    return {};
  }
  detail::DataAtRisk AtRiskOn(size_t /*device*/) const override { return {.irreplaceable = true}; }
  void Reset(const detail::RangeSet& /*done*/) override {}

  void Submit(detail::QueueSet& /*queues*/, detail::ChunkTask task) noexcept override {
    ChunkRecord& chunk = task.chunk;
    const clUtil::Device& device = devices_[chunk.device];
    detail::ChunkFailure failure;
    try {
      // What was enqueued before the loop is no part of the first chunk's time.
      device.finish();
      detail::Clock::time_point begin;
      caller_.Call([&] {
        begin = detail::Clock::now();
        CallBody(chunk);
      });
      device.finish();
      chunk.kernel = task.stopwatch.StageOf({begin, detail::Clock::now()});
      task.claim(chunk.range);
    } catch (...) {
      failure.thrown = std::current_exception();
    }
    task.done(chunk, std::move(failure));
  }

  /// What a body threw. No body is called after that.
  const std::exception_ptr& thrown() const { return thrown_; }

 private:
  void CallBody(const ChunkRecord& chunk) {
    if (thrown_) std::rethrow_exception(thrown_);
    try {
      TheGlobals().current = chunk.device;
      body_(steps_.First(chunk.range), steps_.Last(chunk.range));
    } catch (...) {
      thrown_ = std::current_exception();
      throw;
    }
  }

  const Body& body_;
  Steps steps_;
  Caller& caller_;
  std::vector<clUtil::Device> devices_ = Fetched().devices;
  std::exception_ptr thrown_;
};

// A subclass may have changed any answer, so only the three themselves stand for policies. It is
// told nothing of a stride, and so hands out plain indices.
detail::LoopSettings Plan(clUtil::IScheduler& scheduler, Steps& steps, Caller& caller) {
  const std::type_info& type = typeid(scheduler);
  detail::LoopSettings settings;
  if (type == typeid(clUtil::PINAScheduler)) {
    settings.policy = PinaPolicy();
    settings.name = Internals::NameOf(static_cast<clUtil::PINAScheduler&>(scheduler));
  } else if (type == typeid(clUtil::EGSScheduler)) {
    settings.policy = EgsPolicy();
  } else if (type == typeid(clUtil::StaticScheduler)) {
    clUtil::Utility::IndexRange range{0, steps.count() - 1};
    scheduler.setRange(range);
    settings.policy = PolicyOver(
        scheduler, 0, [](const auto& ask) { ask(); }, "StaticScheduler");
  } else {
    steps.stride = 1;
    clUtil::Utility::IndexRange range{steps.start, steps.end};
    // An override may call only the `setRange` of `IScheduler`.
    if (auto* const base = dynamic_cast<InOrder*>(&scheduler)) base->InOrder::setRange(range);
    scheduler.setRange(range);
    settings.policy = PolicyOver(
        scheduler, steps.start, [&](const auto& ask) { caller.Call(ask); }, "IScheduler");
  }
  settings.size = {steps.count(), 1, 1};
  return settings;
}

void Run(Steps steps, const Body& body, clUtil::IScheduler& scheduler) {
  const detail::Stopwatch stopwatch;
  const std::shared_ptr<detail::RuntimeState> runtime =
      Translated([] { return detail::Internals::Of(TheRuntime()); });
  Caller caller;
  const detail::LoopSettings settings = Plan(scheduler, steps, caller);
  if (!settings.name.empty()) {
    const std::string key = detail::KeyOfNamedLoop(settings.name);
    std::vector<std::string> notes;
    TheGlobals().autotuned = runtime->models.Keeps(key) && !runtime->models.Find(key, notes);
  }
  OldStyleWork work(body, steps, caller);
  try {
    const detail::LibraryCall call;
    detail::Geometry geometry = detail::Geometry::Of(settings);
    geometry.grain = 1;
    const detail::LoopPlan plan{settings, geometry, stopwatch, "ParallelFor"};
    caller.ServeDuring([&] { detail::Execution(*runtime, plan, work).Run(); });
  } catch (const Error& error) {
    if (work.thrown()) std::rethrow_exception(work.thrown());
    throw clUtilException(error.what());
  }
}

}  // namespace
}  // namespace clutil::compat

void clUtil::ParallelFor(size_t start, size_t stride, size_t end,
                         const std::function<void(size_t, size_t)>& body, IScheduler&& scheduler) {
  if (stride == 0 || !body) throw clUtilException("ParallelFor needs a body, and a stride above 0");
  if (end < start || end == SIZE_MAX) return;  // n - 1, for an n of 0
  size_t& current = clutil::compat::Fetched().current;
  const size_t before = current;
  try {
    clutil::compat::Run({start, stride, end}, body, scheduler);
  } catch (...) {
    current = before;
    try {
      Device::Finish();
    } catch (const clUtilException&) {  // NOLINT(bugprone-empty-catch)
      // The first error is the cause.
    }
    throw;
  }
  current = before;
  Device::Finish();
}
