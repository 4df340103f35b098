#include "executor/launch_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "executor/array_uses.hpp"
#include "executor/execution.hpp"
#include "executor/piece_plan.hpp"
#include "executor/pipeline.hpp"
#include "executor/run_ahead.hpp"
#include "executor/scalar_watch.hpp"
#include "executor/transaction.hpp"
#include "executor/tunings.hpp"
#include "memory/merge.hpp"

namespace clutil::detail {
namespace {

// Its arrays are all at home, and the host waits for all that it writes. They then travel as any
// others do, beside the kernel and not after it.
bool Streams(const Launch& launch, const RuntimeState& runtime) {
  const auto awaited = [&](const SlicedArray& array) {
    const Argument& argument = launch.arguments()[array.index()];
    return !array.resident() || !array.written() || std::get<ArrayArgument>(argument).awaited;
  };
  const auto output = [](const SlicedArray& array) { return array.resident() && array.written(); };
  return runtime.recovery.enabled() && std::ranges::any_of(launch.arrays(), output) &&
         std::ranges::all_of(launch.arrays(), awaited) && ArraysAreAtHome(launch);
}

class KernelWork final : public Work {
 public:
  KernelWork(std::shared_ptr<const Launch> launch, RuntimeState& runtime,
             const LoopContext& context)
      : launch_(std::move(launch)),
        runtime_(runtime),
        arriving_(context.source != nullptr),
        replayed_(context.replayed),
        streams_(!replayed_ && Streams(*launch_, runtime)),
        uses_(*launch_, launch_->loop().indices(), runtime),
        owned_(uses_.FindOwnership()),
        chunks_(uses_.has_owners() ? launch_->devices() : 0),
        tunings_(*launch_, runtime),
        scalars_(launch_->arguments()),
        ahead_(*launch_, runtime),
        pipelines_(2 * launch_->devices()) {}

  bool resident() const { return uses_.has_owners() && !streams_; }

  Report Run(LoopPlan& plan) {
    const std::string& name = plan.settings.name.empty() ? plan.model_key : plan.settings.name;
    if (resident()) owned_.step.Enter(std::hash<std::string>()(name));
    if (uses_.empty() || replayed_) return Execution(runtime_, plan, *this).Run();
    transaction_.emplace(runtime_.recovery, *launch_, launch_->loop().indices(), plan.deadline(),
                         plan.settings.name, streams_ ? "the host is waiting for them" : "");
    ahead_.Consider(plan, protection());
    if (protection() == Protection::kWriteThrough) {
      plan.notes.push_back(fmt::format("results in Arrays come home with each chunk, as {}",
                                       transaction_->why_write_through()));
    }
    try {
      return Execution(runtime_, plan, *this).Run();
    } catch (const LoopError&) {
      if (Clock::now() < plan.deadline()) Salvage(plan.deadline());
      throw;
    }
  }

  std::string Admit(size_t device, DeviceState& state) const override {
    state.max_queued = runtime_.resources[device]->quirks().synchronous ? 1 : kPipelineDepth;
    if (!owned_.by_device.empty()) state.home = owned_.by_device[device];
    return launch_->WhyLeftOut(device);
  }

  void Recall(LoopState& loop, Recollection& past, bool repeatable) override {
    repeatable_ = repeatable;
    past.other_scalars = scalars_.Recall(loop, past.prior);
    if (resident()) past.step = &owned_.step;
    ahead_.Decide(loop, past);
    tunings_.Recall(loop, past.prior, repeatable || ahead_.active());
  }

  bool MayFollowTails() const override { return ahead_.allowed(); }
  bool Measured() const override { return !ahead_.active(); }

  void Learn(const LoopState& loop, std::optional<LoopModel>& model) override {
    tunings_.Learn(loop, model);
    if (model) scalars_.Learn(*model);
  }

  DataAtRisk AtRiskOn(size_t device) const override {
    DataAtRisk at_risk{.outputs = launch_->has_whole_output()};
    const bool windows = WritesInWindows(device);
    for (const SlicedArray& array : launch_->arrays()) {
      const bool logged = array.resident() && (replayed_ || protection() == Protection::kLogged);
      const bool in_window = windows && array.resident() && array.written() && array.read();
      if (logged) {
        at_risk.replayable |= in_window && array.updated();
      } else {
        at_risk.irreplaceable |=
            in_window || (at_risk.outputs && array.updated() && !array.whole());
      }
    }
    return at_risk;
  }

  // C++ keeps the thread that starts it, and so do the timed parts of a trial.
  bool RunsOnCaller(size_t device, bool beside) const override {
    return !beside || !(launch_->kernel().has_host_variant() || tunings_.OnTrial(device));
  }

  void Submit(QueueSet& queues, ChunkTask task) noexcept override {
    const size_t device = task.chunk.device;
    if (uses_.has_owners() && task.lane == device) Insert(chunks_[device], task.chunk.range);
    std::shared_ptr<Pipeline>& pipeline = pipelines_[task.lane];
    if (!pipeline) {
      const bool backup = task.lane != device;
      const DeviceAssignment assignment{device,          queues,    launch_->loop().indices(),
                                        OwnedBy(device), nullptr,   backup,
                                        repeatable_,     arriving_, protection(),
                                        ahead_.active()};
      pipeline =
          std::make_shared<Pipeline>(*launch_, assignment, tunings_.MakeTuner(device, backup));
    }
    pipeline->Submit(std::move(task));
  }

  std::shared_ptr<void> Abandon(size_t lane, std::span<const Range> indices) override {
    if (!pipelines_[lane]) return nullptr;
    const BoundKernel& bound = pipelines_[lane]->bound();
    const bool windows = WritesInWindows(bound.device()) && !bound.queues().isolated();
    for (const SlicedArray& array : launch_->arrays()) {
      if (!array.resident() || !array.written() || !windows) continue;
      for (const Range range : indices) {
        const RangeSet writes = array.Writes(range);
        array.resident()->Spoiled(lane, writes);
        if (array.updated_with_halo()) array.resident()->Lost(writes);
      }
    }
    auto remains = std::make_shared<Remains>(Remains{launch_, pipelines_[lane]});
    irreversible_ |= bound.irreversible();
    // Its copy of a whole output may hold a part of those indices' results.
    if (launch_->has_whole_output()) pipelines_[lane].reset();
    return remains;
  }

  bool Recover(const DataLost& loss, const RangeSet& done) override {
    return transaction_ && transaction_->Recover(loss, done);
  }

  void Gather(Report& report) override {
    for (const SlicedArray& array : launch_->arrays()) {
      if (array.merged()) Merge(array, report);
    }
    for (size_t i = 0; i < report.devices.size(); ++i) {
      try {
        if (!Holds(i, report)) continue;
        report.devices[i].bytes_down += pipelines_[i]->bound().ReturnOutputs({});
        report.devices[i].ahead =
            pipelines_[i]->bound().indices_ahead() * launch_->loop().items_per_index();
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
    if (resident()) ahead_.Collect(report, owned_.step.current());
    if (uses_.has_owners()) uses_.SetOwnership(std::move(chunks_), owned_.step);
    scalars_.Collect(report);
    gathered_ = true;
  }

  bool Repeatable() const override {
    return !irreversible_ && std::ranges::none_of(pipelines_, [](const auto& pipeline) {
      return pipeline && pipeline->bound().irreversible();
    });
  }

  void Reset(const RangeSet& done) override {
    const bool stands = gathered_ || !launch_->has_whole_output();
    if (transaction_) stands ? transaction_->Commit(done) : transaction_->Rollback(done);
    std::ranges::fill(pipelines_, nullptr);
    for (const SlicedArray& array : launch_->arrays()) array.ReleaseOutputs();
  }

 private:
  struct Remains {
    std::shared_ptr<const Launch> launch;
    std::shared_ptr<Pipeline> pipeline;
  };

  // The error that follows stands for all that the loop's arrays have lost.
  void Salvage(Deadline deadline) const {
    for (const SlicedArray& array : launch_->arrays()) {
      try {
        if (array.resident()) array.resident()->BringHome(SetOf(array.extent()), deadline);
      } catch (const DataLost& loss) {
        array.resident()->NoteReported(loss.bytes());
      }
    }
  }

  Protection protection() const {
    return transaction_ ? transaction_->protection() : Protection::kNone;
  }

  // Otherwise its chunks write `Array`s in the host's memory, or in copies that come home at once.
  bool WritesInWindows(size_t device) const {
    return !runtime_.resources[device]->shares_memory() && !runtime_.settings.stage_everything &&
           protection() != Protection::kWriteThrough;
  }

  Range OwnedBy(size_t device) const {
    return owned_.by_device.empty() ? Range{} : Hull(owned_.by_device[device]);
  }

  // Whether the device's copies of the whole outputs count.
  bool Holds(size_t device, const Report& report) const {
    return pipelines_[device] && report.devices[device].left_out.empty();
  }

  void Merge(const SlicedArray& array, Report& report) {
    std::vector<DeviceCopy> copies;
    for (size_t i = 0; i < report.devices.size(); ++i) {
      const auto copy = Holds(i, report) ? pipelines_[i]->bound().CopyToMerge(array) : std::nullopt;
      if (!copy) continue;
      copies.push_back(*copy);
      if (copy->placement) report.devices[i].bytes_down += copy->writes.size();
    }
    bool undone_by_rollback = false;
    const bool logged = array.resident() && protection() == Protection::kLogged;
    if (!copies.empty()) MergeCopies(array, copies, logged ? undone_by_rollback : irreversible_);
  }

  std::shared_ptr<const Launch> launch_;
  RuntimeState& runtime_;
  bool arriving_;
  bool replayed_;
  bool streams_;
  ArrayUses uses_;
  std::optional<Transaction> transaction_;
  Ownership owned_;
  std::vector<RangeSet> chunks_;
  Tunings tunings_;
  ScalarWatch scalars_;
  RunAhead ahead_;
  std::vector<std::shared_ptr<Pipeline>> pipelines_;  // by lane
  bool repeatable_ = false;
  bool irreversible_ = false;  // beside what the pipelines say
  bool gathered_ = false;
};

}  // namespace

Report ExecuteLaunch(RuntimeState& runtime, const LoopSettings& settings,
                     const std::shared_ptr<const Launch>& launch, LoopContext context,
                     Stopwatch stopwatch, const std::function<void(LoopPlan&)>& before) {
  KernelWork work(launch, runtime, context);
  LoopPlan plan{.settings = settings,
                .geometry = launch->loop(),
                .stopwatch = stopwatch,
                .name = launch->kernel().name(),
                .model_key = launch->kernel().key(),
                .resident = work.resident(),
                .why_one_device = launch->plan().why_one_device,
                .with_host = launch->devices() > runtime.devices.size(),
                .notes = launch->SkippedVariants(),
                .arrays = launch->plan().report,
                .context = std::move(context)};
  before(plan);
  return work.Run(plan);
}

}  // namespace clutil::detail
