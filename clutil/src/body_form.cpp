#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <set>
#include <utility>

#include "clutil/parallel_for.hpp"
#include "clutil/src/check/check.hpp"
#include "clutil/src/executor/execution.hpp"
#include "clutil/src/executor/pipeline.hpp"
#include "clutil/src/forms.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/array_uses.hpp"
#include "clutil/src/process.hpp"

namespace clutil::detail {

/// What the calls of a loop's body share.
struct BodyShared {
  std::mutex outputs;  ///< Held while a launch writes what other chunks write too, or a note.
  std::set<std::string> notes;
};

/// One call of a body.
class BodyCall {
 public:
  BodyCall(const RuntimeState& runtime, Worker& worker, Ticket& ticket, const Geometry& loop,
           WholeCache& cache, BodyShared& shared)
      : runtime_(runtime),
        worker_(worker),
        ticket_(ticket),
        loop_(loop),
        cache_(cache),
        shared_(shared) {}

  const ChunkRecord& record() const { return ticket_.chunk; }
  Worker& worker() const { return worker_; }

  /// Returns once the body's queue has drained.
  Mishap Run(const std::function<void(Chunk&)>& body, bool repeatable) {
    Mishap mishap;
    const auto begin = Clock::now();
    try {
      const Tether::Exposure exposure = worker_.tether().Expose();
      mishap = CallBody(body, repeatable);
      if (!mishap.any()) ticket_.claim(record().range);
    } catch (const GivenUp&) {  // NOLINT(bugprone-empty-catch): before it began
    }
    ticket_.chunk.kernel = ticket_.stopwatch.StageOf({begin, Clock::now()});
    return mishap;
  }

  void RunKernel(const Kernel& kernel, std::vector<Argument> arguments) {
    const RuntimeState& compiler = *Internals::RuntimeOf(kernel);
    const size_t device = PositionIn(compiler, kernel);
    const Launch launch(Internals::Of(kernel), loop_, std::move(arguments), compiler, device);
    const ArrayUses uses(launch, record().range, runtime_);
    DrainQueue();

    std::unique_lock lock(shared_.outputs, std::defer_lock);
    if (launch.whole_output(/*or_scattered=*/true) != nullptr || runtime_.settings.check)
      lock.lock();
    if (runtime_.settings.check)
      shared_.notes.insert(CheckLaunch(launch, {device, worker_, record().range}));
    const Way first{launch.FirstTarget(device)->form->variant().name};
    Pipeline pipeline(launch, {device, worker_, record().range, {}, &cache_}, Tuner({first}));
    for (std::vector<Range> rest{record().range}; !rest.empty();) RunFirstOf(rest, pipeline);
    if (!lock) lock.lock();
    ticket_.chunk.bytes_down += pipeline.bound().ReturnOutputs(ticket_.stopwatch);
    pipeline.bound().FoldShares();
    for (std::string& note : launch.SkippedVariants()) shared_.notes.insert(std::move(note));
  }

 private:
  Mishap CallBody(const std::function<void(Chunk&)>& body, bool repeatable) {
    Mishap mishap;
    try {
      worker_.UseComputeUnits(0);
      Chunk chunk(*this);
      body(chunk);
      DrainQueue();
      return mishap;
    } catch (const Error& error) {
      // A repeatable body may also report its own failed calls, as an `Error` with their status.
      const bool own = repeatable && error.status() != CL_SUCCESS;
      if (own || dynamic_cast<const DriverError*>(&error) != nullptr) mishap.fault = error;
      if (!mishap.fault) mishap.thrown = std::current_exception();
    } catch (...) {
      mishap.thrown = std::current_exception();
    }
    worker_.Quiesce();
    if (!repeatable) mishap.uncertain = {record().range};
    return mishap;
  }

  // Leaves in `rest` what has to be tried again with less memory.
  void RunFirstOf(std::vector<Range>& rest, Pipeline& pipeline) {
    const auto result = std::make_shared<std::promise<Mishap>>();
    std::future<Mishap> finished = result->get_future();
    const auto claim = [&](Range indices) { Remove(rest, indices); };
    const auto done = [this, result](const ChunkRecord& measured, Mishap mishap) {
      ticket_.chunk.bytes_up += measured.bytes_up;
      ticket_.chunk.bytes_down += measured.bytes_down;
      result->set_value(std::move(mishap));
    };
    pipeline.Submit(
        {0, {.range = rest.front()}, ticket_.stopwatch, /*wait_here=*/true, claim, done});
    const Mishap mishap = finished.get();
    if (mishap.thrown) std::rethrow_exception(mishap.thrown);
    if (!mishap.fault || (mishap.shrunk && !mishap.ruined && mishap.uncertain.empty())) return;
    throw DriverError(fmt::format("kernel {}: {}", pipeline.bound().launch().kernel().name(),
                                  mishap.fault->what()),
                      mishap.fault->status());
  }

  void DrainQueue() const {
    const auto exclusive = worker_.Exclusive();
    Drain(worker_.compute_queue(), worker_.pool().quirks());
  }

  size_t PositionIn(const RuntimeState& compiler, const Kernel& kernel) const {
    const std::vector<Device>& devices = compiler.devices;
    const auto position = std::ranges::find(devices, worker_.pool().device());
    if (position == devices.end()) {
      throw Error(
          fmt::format("kernel {} belongs to another Runtime than the loop; compile it with "
                      "the loop's",
                      kernel.name()));
    }
    return static_cast<size_t>(position - devices.begin());
  }

  const RuntimeState& runtime_;
  Worker& worker_;
  Ticket& ticket_;
  const Geometry& loop_;
  WholeCache& cache_;
  BodyShared& shared_;
};

namespace {

class BodyWork final : public Work {
 public:
  BodyWork(const std::function<void(Chunk&)>& body, bool repeatable, const Geometry& loop,
           const RuntimeState& runtime)
      : body_(body),
        repeatable_(repeatable),
        loop_(loop),
        runtime_(runtime),
        caches_(runtime.devices.size()) {}

  // One chunk at a time lets a body reuse its device's scratch memory, on the host too. Its queue
  // stays on the device that it is told of.
  std::string Admit(size_t /*device*/, DeviceState& state) const override {
    state.max_queued = 1;
    state.divisible = false;
    return {};
  }

  Stake StakeOf(size_t /*device*/) const override { return {.irreplaceable = true}; }

  bool RunsOnCaller() const override { return false; }

  void Submit(Worker& worker, Ticket ticket) noexcept override {
    BodyCall call(runtime_, worker, ticket, loop_, caches_[ticket.chunk.device], shared_);
    Mishap mishap = call.Run(body_, repeatable_);
    ticket.done(ticket.chunk, std::move(mishap));
  }

  void Gather(Report& report) override {
    shared_.notes.erase("");
    report.notes.insert(report.notes.end(), shared_.notes.begin(), shared_.notes.end());
  }

  void Reset() override { caches_.clear(); }

 private:
  const std::function<void(Chunk&)>& body_;
  bool repeatable_;
  const Geometry& loop_;
  const RuntimeState& runtime_;
  std::vector<WholeCache> caches_;
  BodyShared shared_;
};

}  // namespace

Report RunBody(const Runtime& runtime, const Loop& loop, const std::function<void(Chunk&)>& body) {
  RefuseAfterFork();
  const std::shared_ptr<RuntimeState> state = Internals::Of(runtime);
  return RunBodyLoop(*state, Internals::Of(loop), body, {});
}

Report RunBodyLoop(RuntimeState& runtime, const LoopSettings& settings,
                   const std::function<void(Chunk&)>& body, Errand errand) {
  if (runtime.devices.empty()) {
    throw Error("a body needs an OpenCL device, and this Runtime has none", CL_DEVICE_NOT_FOUND);
  }
  const Geometry geometry = Geometry::Of(settings);
  BodyWork work(body, settings.repeatable, geometry, runtime);
  const LoopPlan plan{
      .settings = settings, .geometry = geometry, .name = "loop", .errand = std::move(errand)};
  return Execution(runtime, plan, work).Run();
}

}  // namespace clutil::detail

namespace clutil {

Range Chunk::range() const { return call_.record().range; }

const Device& Chunk::device() const { return call_.worker().pool().device(); }

size_t Chunk::device_index() const { return call_.record().device; }

cl_command_queue Chunk::queue() const { return call_.worker().compute_queue(); }

void Chunk::Run(const Kernel& kernel, std::vector<detail::Argument> arguments) {
  call_.RunKernel(kernel, std::move(arguments));
}

}  // namespace clutil
