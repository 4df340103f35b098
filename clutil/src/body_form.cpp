#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <utility>

#include "clutil/parallel_for.hpp"
#include "clutil/src/executor/execution.hpp"
#include "clutil/src/executor/pipeline.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/array_uses.hpp"

namespace clutil::detail {

/// One call of a body.
class BodyCall {
 public:
  /// `shared_outputs` is held while a launch writes what other chunks write too.
  BodyCall(const RuntimeState& runtime, Worker& worker, Ticket& ticket, const Geometry& loop,
           WholeCache& cache, std::mutex& shared_outputs)
      : runtime_(runtime),
        worker_(worker),
        ticket_(ticket),
        loop_(loop),
        cache_(cache),
        shared_outputs_(shared_outputs) {}

  const ChunkRecord& record() const { return ticket_.chunk; }
  Worker& worker() const { return worker_; }

  /// Returns what the body threw, if anything, once its queue has drained.
  std::exception_ptr Run(const std::function<void(Chunk&)>& body) {
    std::exception_ptr error;
    const auto begin = Clock::now();
    try {
      worker_.UseComputeUnits(0);
      Chunk chunk(*this);
      body(chunk);
      DrainQueue();
    } catch (...) {
      error = std::current_exception();
      worker_.Quiesce();
    }
    ticket_.chunk.kernel = ticket_.stopwatch.StageOf({begin, Clock::now()});
    return error;
  }

  void RunKernel(const Kernel& kernel, std::vector<Argument> arguments) {
    const size_t device = PositionIn(kernel);
    const RuntimeState& compiler = *Internals::RuntimeOf(kernel);
    const Launch launch(Internals::Of(kernel), loop_, std::move(arguments), compiler.capacities,
                        device);
    const ArrayUses uses(launch, record().range, runtime_);
    DrainQueue();

    std::unique_lock lock(shared_outputs_, std::defer_lock);
    if (launch.whole_output(/*or_scattered=*/true) != nullptr) lock.lock();
    Pipeline pipeline(launch, {device, worker_, record().range, {}, &cache_});
    const auto result = std::make_shared<std::promise<ChunkRecord>>();
    std::future<ChunkRecord> finished = result->get_future();
    const auto done = [result](const ChunkRecord& measured, std::exception_ptr error) {
      error ? result->set_exception(std::move(error)) : result->set_value(measured);
    };
    pipeline.Submit({{.range = record().range}, ticket_.stopwatch, /*wait_here=*/true, done});
    const ChunkRecord measured = finished.get();
    if (!lock) lock.lock();
    ticket_.chunk.bytes_up += measured.bytes_up;
    ticket_.chunk.bytes_down += measured.bytes_down + pipeline.bound().Close(ticket_.stopwatch);
  }

 private:
  void DrainQueue() const {
    const auto exclusive = worker_.pool().Exclusive();
    Drain(worker_.compute_queue(), worker_.pool().quirks());
  }

  size_t PositionIn(const Kernel& kernel) const {
    const std::vector<Device>& devices = Internals::Of(kernel)->program().devices();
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
  std::mutex& shared_outputs_;
};

namespace {

class BodyWork final : public Work {
 public:
  BodyWork(const std::function<void(Chunk&)>& body, const Geometry& loop,
           const RuntimeState& runtime)
      : body_(body), loop_(loop), runtime_(runtime), caches_(runtime.devices.size()) {}

  // One chunk at a time lets a body reuse its device's scratch memory, on the host too. Its queue
  // stays on the device that it is told of.
  std::string Admit(size_t /*device*/, DeviceState& state) const override {
    state.max_queued = 1;
    state.divisible = false;
    return {};
  }

  bool RunsOnCaller(const WorkerPool& /*pool*/) const override { return false; }

  void Submit(Worker& worker, Ticket ticket) noexcept override {
    BodyCall call(runtime_, worker, ticket, loop_, caches_[ticket.chunk.device], shared_outputs_);
    std::exception_ptr error = call.Run(body_);
    ticket.done(ticket.chunk, std::move(error));
  }

  void Close(Report* /*report*/) override { caches_.clear(); }

 private:
  const std::function<void(Chunk&)>& body_;
  const Geometry& loop_;
  const RuntimeState& runtime_;
  std::vector<WholeCache> caches_;
  std::mutex shared_outputs_;
};

}  // namespace

Report RunBody(const Runtime& runtime, const Loop& loop, const std::function<void(Chunk&)>& body) {
  const Stopwatch stopwatch;
  const std::shared_ptr<RuntimeState> state = Internals::Of(runtime);
  const LoopSettings& settings = Internals::Of(loop);
  const Geometry geometry = Geometry::Of(settings);
  BodyWork work(body, geometry, *state);
  return Execute(*state, {settings, geometry, stopwatch, "loop"}, work);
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
