#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <list>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <utility>

#include "api/internals.hpp"
#include "api/run_loop.hpp"
#include "check/check.hpp"
#include "clutil/parallel_for.hpp"
#include "devices/process.hpp"
#include "executor/array_uses.hpp"
#include "executor/body_view.hpp"
#include "executor/execution.hpp"
#include "executor/pipeline.hpp"
#include "executor/transaction.hpp"
#include "launch/launch.hpp"

namespace clutil::detail {

/// What the calls of a loop's body share.
struct BodyShared {
  std::shared_mutex launches;  ///< One with a whole output runs alone: it may write what others do.
  std::mutex results;          ///< Guards the reductions, and all below.
  std::set<std::string> notes;
  std::vector<ArrayReport> arrays;
};

/// One call of a body.
class BodyCall {
 public:
  BodyCall(RuntimeState& runtime, QueueSet& queues, ChunkTask& task, const Geometry& loop,
           WholeCache& cache, BodyShared& shared)
      : runtime_(runtime),
        queues_(queues),
        task_(task),
        loop_(loop),
        cache_(cache),
        shared_(shared) {}

  const ChunkRecord& record() const { return task_.chunk; }
  QueueSet& queues() const { return queues_; }

  /// Returns once the body's queue has drained.
  ChunkFailure Run(const std::function<void(Chunk&)>& body, bool repeatable) {
    ChunkFailure failure;
    const auto begin = Clock::now();
    try {
      const DriverWatch::Exposure exposure = queues_.watch().Expose();
      failure = CallBody(body, repeatable);
      if (!failure.any()) task_.claim(record().range);
    } catch (const GivenUp&) {  // NOLINT(bugprone-empty-catch): before it began
    }
    task_.chunk.kernel = task_.stopwatch.StageOf({begin, Clock::now()});
    return failure;
  }

  void RunKernel(const Kernel& kernel, std::vector<Argument> arguments) {
    const RuntimeState& compiler = *Internals::RuntimeOf(kernel);
    const size_t device = PositionIn(compiler, kernel);
    const Launch launch(Internals::Of(kernel), loop_, std::move(arguments), compiler,
                        {device, record().range});
    CloseViews();
    const ArrayUses uses(launch, record().range, runtime_);
    const Transaction transaction(runtime_.recovery, launch, record().range, queues_.deadline(), {},
                                  "it is a body's");

    std::unique_lock alone(shared_.launches, std::defer_lock);
    std::shared_lock together(shared_.launches, std::defer_lock);
    launch.has_whole_output() || runtime_.settings.check ? alone.lock() : together.lock();
    std::vector<std::string> notes = launch.SkippedVariants();
    if (runtime_.settings.check)
      notes.push_back(CheckLaunch(launch, {device, queues_, record().range}));
    const LaunchConfig first{launch.FirstTarget(device)->layout->variant().name};
    DeviceAssignment assignment{device, queues_, record().range, {}, &cache_};
    assignment.protection = transaction.protection();
    Pipeline pipeline(launch, assignment, Tuner({first}));
    for (RangeSet rest{record().range}; !rest.empty();) RunFirstOf(rest, pipeline, transaction);
    task_.chunk.bytes_down += pipeline.bound().ReturnOutputs(task_.stopwatch);

    const std::scoped_lock lock(shared_.results);
    pipeline.bound().FoldShares();
    shared_.notes.insert(notes.begin(), notes.end());
    for (const auto& [name, access] : launch.plan().report) {
      const std::string full = fmt::format("{} of {}", name, kernel.name());
      if (std::ranges::count(shared_.arrays, full, &ArrayReport::name) == 0)
        shared_.arrays.push_back({full, access});
    }
  }

  DeviceView OpenView(const BodyView::Request& request) {
    if (std::ranges::any_of(views_,
                            [&](const BodyView& open) { return open.ClashesWith(request); }))
      throw Error(
          "a body asks twice for elements of an Array that it writes; use one view of them");
    const BodyView& view = views_.emplace_back(request, runtime_, queues_, task_.chunk);
    return {view.buffer(), (request.bytes.begin - view.start()) / request.element};
  }

 private:
  ChunkFailure CallBody(const std::function<void(Chunk&)>& body, bool repeatable) {
    ChunkFailure failure;
    try {
      queues_.UseComputeUnits(0);
      Chunk chunk(*this);
      body(chunk);
      CloseViews();
      return failure;
    } catch (const DataLost& loss) {
      loss.array().NoteReported(loss.bytes());
      failure.lost = loss;
    } catch (const Error& error) {
      // A repeatable body may also report its own failed calls, as an `Error` with their status.
      const bool own = repeatable && error.status() != CL_SUCCESS;
      if (own || dynamic_cast<const DriverError*>(&error) != nullptr) failure.fault = error;
      if (!failure.fault) failure.thrown = std::current_exception();
    } catch (...) {
      failure.thrown = std::current_exception();
    }
    queues_.Quiesce();
    views_.clear();
    if (!repeatable) failure.uncertain = {record().range};
    return failure;
  }

  // Leaves in `rest` what has to be tried again, with less memory or with recovered data.
  void RunFirstOf(RangeSet& rest, Pipeline& pipeline, const Transaction& transaction) {
    const auto result = std::make_shared<std::promise<ChunkFailure>>();
    std::future<ChunkFailure> finished = result->get_future();
    const auto claim = [&](Range indices) { Remove(rest, indices); };
    const auto done = [this, result](const ChunkRecord& measured, ChunkFailure failure) {
      task_.chunk.bytes_up += measured.bytes_up;
      task_.chunk.bytes_down += measured.bytes_down;
      result->set_value(std::move(failure));
    };
    pipeline.Submit({0, {.range = rest.front()}, task_.stopwatch, /*wait_here=*/true, claim, done});
    const ChunkFailure failure = finished.get();
    if (failure.thrown) std::rethrow_exception(failure.thrown);
    if (failure.lost && !transaction.Recover(*failure.lost, {})) throw DataLost(*failure.lost);
    if (!failure.fault || (failure.shrunk && !failure.ruined && failure.uncertain.empty())) return;
    throw DriverError(fmt::format("kernel {}: {}", pipeline.bound().launch().kernel().name(),
                                  failure.fault->what()),
                      failure.fault->status());
  }

  void DrainQueue() const {
    const auto exclusive = queues_.Exclusive();
    Drain(queues_.compute_queue(), queues_.resources().quirks());
  }

  void CloseViews() {
    DrainQueue();
    for (; !views_.empty(); views_.pop_front()) views_.front().Commit(task_.chunk);
  }

  size_t PositionIn(const RuntimeState& compiler, const Kernel& kernel) const {
    const std::vector<Device>& devices = compiler.devices;
    const auto position = std::ranges::find(devices, queues_.resources().device());
    if (position == devices.end()) {
      throw Error(
          fmt::format("kernel {} belongs to another Runtime than the loop; compile it with "
                      "the loop's",
                      kernel.name()));
    }
    return static_cast<size_t>(position - devices.begin());
  }

  RuntimeState& runtime_;
  QueueSet& queues_;
  ChunkTask& task_;
  const Geometry& loop_;
  WholeCache& cache_;
  BodyShared& shared_;
  std::list<BodyView> views_;
};

namespace {

class BodyWork final : public Work {
 public:
  BodyWork(const std::function<void(Chunk&)>& body, bool repeatable, const Geometry& loop,
           RuntimeState& runtime)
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

  DataAtRisk AtRiskOn(size_t /*device*/) const override { return {.irreplaceable = true}; }

  void Submit(QueueSet& queues, ChunkTask task) noexcept override {
    BodyCall call(runtime_, queues, task, loop_, caches_[task.chunk.device], shared_);
    ChunkFailure failure = call.Run(body_, repeatable_);
    task.done(task.chunk, std::move(failure));
  }

  void Gather(Report& report) override {
    shared_.notes.erase("");
    report.notes.insert(report.notes.end(), shared_.notes.begin(), shared_.notes.end());
    report.arrays = shared_.arrays;
  }

  void Reset(const RangeSet& /*done*/) override { caches_.clear(); }

 private:
  const std::function<void(Chunk&)>& body_;
  bool repeatable_;
  const Geometry& loop_;
  RuntimeState& runtime_;
  std::vector<WholeCache> caches_;
  BodyShared shared_;
};

}  // namespace

Report RunBody(const Runtime& runtime, const Loop& loop, const std::function<void(Chunk&)>& body) {
  const LibraryCall call;
  const std::shared_ptr<RuntimeState> state = Internals::Of(runtime);
  return RunBodyLoop(*state, Internals::Of(loop), body, {});
}

Report RunBodyLoop(RuntimeState& runtime, const LoopSettings& settings,
                   const std::function<void(Chunk&)>& body, LoopContext context) {
  if (runtime.devices.empty()) {
    throw Error("a body needs an OpenCL device, and this Runtime has none", CL_DEVICE_NOT_FOUND);
  }
  const Geometry geometry = Geometry::Of(settings);
  BodyWork work(body, settings.repeatable, geometry, runtime);
  const LoopPlan plan{
      .settings = settings, .geometry = geometry, .name = "loop", .context = std::move(context)};
  return Execution(runtime, plan, work).Run();
}

}  // namespace clutil::detail

namespace clutil {

Range Chunk::range() const { return call_.record().range; }

const Device& Chunk::device() const { return call_.queues().resources().device(); }

size_t Chunk::device_index() const { return call_.record().device; }

cl_command_queue Chunk::queue() const { return call_.queues().compute_queue(); }

void Chunk::Run(const Kernel& kernel, std::vector<detail::Argument> arguments) {
  call_.RunKernel(kernel, std::move(arguments));
}

DeviceView Chunk::Open(const detail::ArrayArgument& array, Range elements, bool write) {
  const Range bytes = detail::BytesOfElements(array, elements);
  return bytes.empty() ? DeviceView()
                       : call_.OpenView({*array.resident, bytes, array.type.size, write});
}

}  // namespace clutil
