#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "clutil/parallel_for.hpp"
#include "clutil/src/check/check.hpp"
#include "clutil/src/executor/cut.hpp"
#include "clutil/src/executor/execution.hpp"
#include "clutil/src/executor/pipeline.hpp"
#include "clutil/src/executor/tunings.hpp"
#include "clutil/src/forms.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/memory/array_uses.hpp"
#include "clutil/src/memory/scatter.hpp"
#include "clutil/src/process.hpp"

namespace clutil::detail {
namespace {

class KernelWork final : public Work {
 public:
  KernelWork(std::shared_ptr<const Launch> launch, const RuntimeState& runtime, bool supplied)
      : launch_(std::move(launch)),
        runtime_(runtime),
        supplied_(supplied),
        uses_(*launch_, launch_->loop().indices(), runtime),
        homes_(uses_.FindHomes()),
        chunks_(uses_.has_homes() ? launch_->devices() : 0),
        tunings_(*launch_, runtime),
        pipelines_(2 * launch_->devices()) {}

  bool resident() const { return uses_.has_homes(); }

  std::string Admit(size_t device, DeviceState& state) const override {
    state.max_queued = runtime_.pools[device]->quirks().synchronous ? 1 : kPipelineDepth;
    if (!homes_.empty()) state.home = homes_[device];
    return launch_->WhyLeftOut(device);
  }

  void Recall(LoopState& loop, const LoopModel* prior, bool repeatable) override {
    repeatable_ = repeatable;
    tunings_.Recall(loop, prior, repeatable);
  }

  void Learn(const LoopState& loop, std::optional<LoopModel>& model) override {
    tunings_.Learn(loop, model);
  }

  Stake StakeOf(size_t device) const override {
    const bool outputs = launch_->whole_output(/*or_scattered=*/true) != nullptr;
    const bool windows = !uses_.empty() && !runtime_.pools[device]->shares_memory() &&
                         !runtime_.settings.stage_everything;
    const auto updates = [](const SlicedArray& array) { return array.updated() && !array.whole(); };
    return {outputs, windows || (outputs && std::ranges::any_of(launch_->arrays(), updates))};
  }

  bool RunsOnCaller() const override { return true; }

  void Submit(Worker& worker, Ticket ticket) noexcept override {
    const size_t device = ticket.chunk.device;
    if (resident() && ticket.lane == device) chunks_[device].push_back(ticket.chunk.range);
    std::shared_ptr<Pipeline>& pipeline = pipelines_[ticket.lane];
    if (!pipeline) {
      const bool backup = ticket.lane != device;
      const Posting posting{device,         worker,   launch_->loop().indices(),
                            HomeOf(device), nullptr,  backup,
                            repeatable_,    supplied_};
      pipeline = std::make_shared<Pipeline>(*launch_, posting, tunings_.MakeTuner(device, backup));
    }
    pipeline->Submit(std::move(ticket));
  }

  std::shared_ptr<void> Abandon(size_t lane, std::span<const Range> indices) override {
    if (!pipelines_[lane]) return nullptr;
    const Worker& worker = pipelines_[lane]->bound().worker();
    for (const SlicedArray& array : launch_->arrays()) {
      if (!array.resident() || !array.written() || worker.isolated()) continue;
      for (const Range range : indices) array.resident()->Spoiled(lane, array.Bytes(range));
    }
    return std::make_shared<Remains>(Remains{launch_, pipelines_[lane]});
  }

  void Gather(Report& report) override {
    for (const SlicedArray& array : launch_->arrays()) {
      if (array.scattered()) Merge(array, report);
    }
    for (size_t i = 0; i < report.devices.size(); ++i) {
      try {
        if (!Holds(i, report)) continue;
        report.devices[i].bytes_down += pipelines_[i]->bound().ReturnOutputs({});
        tunings_.Collect(i, pipelines_[i]->tuner(), report.devices[i]);
      } catch (const DriverError& fault) {
        throw OutputsLost{i, fault};
      }
    }
    // In the order of the devices, so that the same split gives the same bits.
    for (const std::shared_ptr<Pipeline>& pipeline : pipelines_) {
      if (pipeline) pipeline->bound().FoldShares();
    }
    // Where chunks were run again, the next loop had better start afresh.
    if (!report.failures.empty()) chunks_.clear();
    if (resident()) uses_.SetHomes(std::move(chunks_));
  }

  bool Repeatable() const override {
    return !merged_ && std::ranges::none_of(pipelines_, [](const auto& pipeline) {
      return pipeline && pipeline->bound().irreversible();
    });
  }

  void Reset() override {
    std::ranges::fill(pipelines_, nullptr);
    for (const SlicedArray& array : launch_->arrays()) array.ReleaseOutputs();
  }

 private:
  struct Remains {
    std::shared_ptr<const Launch> launch;
    std::shared_ptr<Pipeline> pipeline;
  };

  Range HomeOf(size_t device) const {
    if (homes_.empty() || homes_[device].empty()) return {};
    return {homes_[device].front().begin, homes_[device].back().end};
  }

  // Whether the device's copies of the whole outputs count.
  bool Holds(size_t device, const Report& report) const {
    return pipelines_[device] && report.devices[device].left_out.empty();
  }

  void Merge(const SlicedArray& array, Report& report) {
    std::vector<ScatteredCopy> copies;
    for (size_t i = 0; i < report.devices.size(); ++i) {
      const auto copy = Holds(i, report) ? pipelines_[i]->bound().CopyToMerge(array) : std::nullopt;
      if (!copy) continue;
      copies.push_back(*copy);
      if (copy->placement) report.devices[i].bytes_down += copy->placement->bytes().size();
    }
    if (!copies.empty()) MergeScattered(array, copies, merged_);
  }

  std::shared_ptr<const Launch> launch_;
  const RuntimeState& runtime_;
  bool supplied_;
  ArrayUses uses_;
  std::vector<std::vector<Range>> homes_;
  std::vector<std::vector<Range>> chunks_;
  Tunings tunings_;
  std::vector<std::shared_ptr<Pipeline>> pipelines_;  // by lane
  bool repeatable_ = false;
  bool merged_ = false;
};

}  // namespace

Report RunKernel(const Loop& loop, const Kernel& kernel, std::vector<Argument> arguments) {
  RefuseAfterFork();
  const Stopwatch stopwatch;
  const std::shared_ptr<RuntimeState> runtime = Internals::RuntimeOf(kernel);
  const LoopSettings& settings = Internals::Of(loop);
  const auto launch = std::make_shared<const Launch>(Internals::Of(kernel), Geometry::Of(settings),
                                                     std::move(arguments), *runtime);
  return RunLaunch(*runtime, settings, launch, {}, stopwatch);
}

Report RunLaunch(RuntimeState& runtime, const LoopSettings& settings,
                 const std::shared_ptr<const Launch>& launch, Errand errand, Stopwatch stopwatch) {
  KernelWork work(launch, runtime, errand.supply != nullptr);
  std::vector<std::string> notes = launch->SkippedVariants();
  if (runtime.settings.check && !errand.supply) {  // or else others may already be at work
    std::ranges::move(CheckLoop(*launch, runtime), std::back_inserter(notes));
    stopwatch = {};
  }

  LoopPlan plan{
      settings,       launch->loop(), stopwatch, launch->kernel().name(), launch->kernel().key(),
      work.resident()};
  if (const SlicedArray* output = launch->whole_output()) {
    plan.why_one_device = fmt::format("{} is written as a Whole, so one device runs the loop",
                                      output->parameter().name);
  }
  plan.with_host = launch->devices() > runtime.devices.size();
  plan.notes = std::move(notes);
  plan.errand = std::move(errand);
  return Execution(runtime, plan, work).Run();
}

}  // namespace clutil::detail
