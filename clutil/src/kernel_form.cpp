#include <fmt/core.h>

#include <memory>
#include <utility>

#include "clutil/parallel_for.hpp"
#include "clutil/src/executor/cut.hpp"
#include "clutil/src/executor/execution.hpp"
#include "clutil/src/executor/pipeline.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/array_uses.hpp"
#include "clutil/src/memory/scatter.hpp"

namespace clutil::detail {
namespace {

class KernelWork final : public Work {
 public:
  KernelWork(const Launch& launch, const RuntimeState& runtime)
      : launch_(launch),
        runtime_(runtime),
        uses_(launch, launch.loop().indices(), runtime),
        homes_(uses_.FindHomes()),
        chunks_(uses_.has_homes() ? runtime.devices.size() : 0),
        pipelines_(runtime.devices.size()) {}

  bool resident() const { return uses_.has_homes(); }

  std::string Admit(size_t device, DeviceState& state) const override {
    const Launch::Target& target = launch_.target(device);
    if (target.usable()) state.grain = PreferredGrain(launch_.loop(), target.groups);
    state.max_queued = runtime_.pools[device]->quirks().synchronous ? 1 : kPipelineDepth;
    if (!homes_.empty()) state.home = homes_[device];
    return target.left_out;
  }

  bool RunsOnCaller(const WorkerPool& /*pool*/) const override { return true; }

  void Submit(Worker& worker, Ticket ticket) noexcept override {
    const size_t device = ticket.chunk.device;
    if (resident()) chunks_[device].push_back(ticket.chunk.range);
    std::unique_ptr<Pipeline>& pipeline = pipelines_[device];
    if (!pipeline) {
      pipeline = std::make_unique<Pipeline>(
          launch_, Posting{device, worker, launch_.loop().indices(), HomeOf(device)});
    }
    pipeline->Submit(std::move(ticket));
  }

  void Close(Report* report) override {
    const auto pipelines = std::move(pipelines_);  // ends here, whatever is thrown
    if (report == nullptr) return;
    for (const SlicedArray& array : launch_.arrays()) {
      if (array.scattered()) Merge(array, pipelines, *report);
    }
    // In the order of the devices, so that the same split gives the same bits.
    for (size_t i = 0; i < pipelines.size(); ++i) {
      if (pipelines[i]) report->devices[i].bytes_down += pipelines[i]->bound().Close({});
    }
    if (resident()) uses_.SetHomes(std::move(chunks_));
  }

 private:
  using Pipelines = std::vector<std::unique_ptr<Pipeline>>;

  Range HomeOf(size_t device) const {
    if (homes_.empty() || homes_[device].empty()) return {};
    return {homes_[device].front().begin, homes_[device].back().end};
  }

  static void Merge(const SlicedArray& array, const Pipelines& pipelines, Report& report) {
    std::vector<ScatteredCopy> copies;
    for (size_t i = 0; i < pipelines.size(); ++i) {
      const Placement* copy = pipelines[i] ? pipelines[i]->bound().CopyToMerge(array) : nullptr;
      if (copy == nullptr) continue;
      copies.push_back({&pipelines[i]->bound().worker(), copy});
      report.devices[i].bytes_down += copy->bytes().size();
    }
    if (!copies.empty()) MergeScattered(array, copies);
  }

  const Launch& launch_;
  const RuntimeState& runtime_;
  ArrayUses uses_;
  std::vector<std::vector<Range>> homes_;
  std::vector<std::vector<Range>> chunks_;
  Pipelines pipelines_;
};

}  // namespace

Report RunKernel(const Loop& loop, const Kernel& kernel, std::vector<Argument> arguments) {
  const Stopwatch stopwatch;
  const std::shared_ptr<RuntimeState> runtime = Internals::RuntimeOf(kernel);
  const LoopSettings& settings = Internals::Of(loop);
  const Launch launch(Internals::Of(kernel), Geometry::Of(settings), std::move(arguments),
                      runtime->capacities);
  KernelWork work(launch, *runtime);

  LoopPlan plan{settings,      launch.loop(),         stopwatch,
                kernel.name(), launch.kernel().key(), work.resident()};
  if (const SlicedArray* output = launch.whole_output()) {
    plan.why_one_device = fmt::format("{} is written as a Whole, so one device runs the loop",
                                      output->parameter().name);
  }
  return Execute(*runtime, plan, work);
}

}  // namespace clutil::detail
