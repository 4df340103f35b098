#include "executor/execution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "memory/merge.hpp"
#include "scheduler/priors.hpp"

namespace clutil::detail {

Execution::Execution(RuntimeState& runtime, const LoopPlan& plan, Work& work)
    : runtime_(runtime),
      plan_(plan),
      work_(work),
      source_(plan.context.source),
      lanes_(2 * plan.DeviceCount(runtime)),
      wake_caller_(plan.context.wake_event ? *plan.context.wake_event : own_wake_event_),
      fitness_(runtime, plan.DeviceCount(runtime)),
      taken_(plan.context.only.value_or(RangeSet())) {}

// Passes an event on to the controller, which may call the user's policy, and does what follows.
template <class Event>
void Execution::Tell(const Event& event) {
  if (Cancelled()) controller_->Stop();
  try {
    event();
    Dispatch();
  } catch (const PolicyError& error) {
    Fail(
        std::make_exception_ptr(Error(fmt::format("policy {}: {}", report_.policy, error.what()))));
  } catch (...) {
    Fail(std::current_exception());
  }
  for (size_t lane = 0; lane < lanes_.size(); ++lane)
    lanes_[lane].wanted = controller_->Wants(lane);
}

void Execution::Fail(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  controller_->Stop();
}

Report Execution::Run() {
  const auto end_trace = [&](std::string error) {
    if (trace_) trace_->End(report_, plan_.stopwatch.Now(), std::move(error));
  };
  try {
    const std::stop_callback wake(plan_.context.cancel, [this] { wake_caller_.Notify(); });
    Perform();
  } catch (const std::exception& error) {
    end_trace(*error.what() != '\0' ? error.what() : "an exception");
    throw;
  } catch (...) {
    end_trace("an exception");
    throw;
  }
  end_trace({});
  return std::move(report_);
}

void Execution::Perform() {
  const LoopSettings& settings = plan_.settings;
  const AnyPolicy& policy = settings.policy ? *settings.policy : runtime_.settings.policy;
  report_.name = settings.name.empty() ? plan_.name : settings.name;
  report_.policy = policy.name();
  report_.notes = plan_.notes;
  report_.arrays.assign(plan_.arrays.begin(), plan_.arrays.end());
  if (plan_.geometry.empty()) {
    AdmitDevices();
    return;
  }
  const std::string key = ModelKey(settings, plan_.model_key, plan_.resident, runtime_);
  const std::shared_ptr<const LoopModel> prior =
      runtime_.models.Find(key, report_.notes, plan_.geometry.items());
  do {
    Begin(policy, prior.get());
    do {
      Supervise();
    } while (Mend());
  } while (!Gather());

  for (std::unique_lock lock(mutex_); CallBack(lock);) continue;
  if (error_ && source_) source_->Abort();
  if (error_) std::rethrow_exception(error_);
  report_.unfinished = controller_->loop().free;
  report_.seconds = plan_.stopwatch.Now();
  failure_log_.ThrowUnlessFinished(controller_->uncertain(), Cancelled(), settings.deadline,
                                   loss_ ? loss_->what() : kNoDeviceLeft);
  ExplainIdleDevices();
  if (work_.Measured()) Learn(key, prior);
}

LoopState Execution::AdmitDevices() {
  LoopState loop = plan_.State(runtime_);
  report_.devices.assign(loop.devices.size(), {});
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    report_.devices[i].name = loop.devices[i].name;
    std::string& left_out = report_.devices[i].left_out = work_.Admit(i, loop.devices[i]);
    if (plan_.context.required_device.value_or(i) != i) left_out = "the task is for another device";
    if (left_out.empty()) CatchUp(i);
  }
  fitness_.Choose(loop, report_.devices);
  return loop;
}

// With what earlier loops have left running on a device.
void Execution::CatchUp(size_t device) {
  DeviceResources& resources = *runtime_.resources[device];
  if (resources.shares_memory()) return;
  if (!work_.MayFollowTails()) {
    const Stopwatch silence;
    resources.tails().Drain(std::min(silence.Moment(LongestSilence(resources.patience())),
                                     std::max(plan_.deadline(), silence.Moment(kDefaultPatience))));
  }
  if (plan_.context.replayed) return;  // whose report nobody reads
  for (const DriverError& fault : resources.tails().TakeFaults()) {
    failure_log_.Note(device, {}, fault);
    resources.health().CountFailure(fault);
  }
}

void Execution::Begin(const AnyPolicy& policy, const LoopModel* prior) {
  LoopState loop = AdmitDevices();
  if (runtime_.tracer && !trace_ && !source_) {
    trace_.emplace(*runtime_.tracer, report_, loop, plan_.stopwatch.Moment({}),
                   plan_.context.lineage);
  }
  std::unique_ptr<Policy> made = policy.Make();
  Recollection past{prior};
  work_.Recall(loop, past, HasRepeatableSplit(*made));
  LoopDriver& driver = *this;
  LoopRules rules = plan_.Rules(runtime_, past);
  rules.last_resorts = fitness_.LastResorts();
  controller_.emplace(std::move(loop), std::move(made), std::move(rules), driver);
  for (const Range range : taken_) controller_->AddWork(range);
  for (Lane& lane : lanes_) {
    lane.wanted = true;
    lane.abandoned = false;
  }
  loss_.reset();
  if (Repeats* const repeats = plan_.context.repeats) {
    for (const auto& [chunk, failure] : std::exchange(repeats->begun, {})) TakeOver(chunk, failure);
  }
}

void Execution::TakeOver(const ChunkRecord& chunk, const ChunkFailure& failure) {
  for (const Range indices : failure.uncertain) controller_->Doubt(indices);
  if (failure.thrown) Fail(failure.thrown);
  if (failure.fault) {
    failure_log_.Note(chunk.device, chunk.range, *failure.fault);
    runtime_.resources[chunk.device]->health().CountFailure(*failure.fault);
  }
  if (failure.any()) return;
  ++report_.devices[chunk.device].chunks;
  report_.devices[chunk.device].items += chunk.range.size() * plan_.geometry.items_per_index();
  Record(chunk);
}

void Execution::Supervise() {
  std::unique_lock lock(mutex_);
  for (caller_is_free_ = true;;) {
    Tell([&] {
      const Seconds now = plan_.stopwatch.Now();
      if (now < controller_->watch_time()) return;
      if (trace_) trace_->Share(now);
      controller_->Watch(now, source_ ? source_->Allowance() : Seconds::max());
    });
    caller_is_free_ = false;
    if (!callers_chunks_.empty()) {
      lock.unlock();
      RunCallersChunks();
      lock.lock();
    }
    while (CallBack(lock)) continue;
    const bool done = controller_->scheduler().done() && (!source_ || source_->Exhausted());
    if (controller_->idle() && (done || controller_->halted() || Cancelled())) return;
    if (controller_->short_handed() && RecallStragglers(lock)) continue;
    const Clock::time_point alarm = plan_.stopwatch.Moment(
        alarm_ = std::min(controller_->watch_time(), controller_->dispatch_time()));
    lock.unlock();
    wake_caller_.Await(alarm);
    lock.lock();
  }
}

// Makes one call that is due, and returns whether there was one.
bool Execution::CallBack(std::unique_lock<std::mutex>& lock) {
  const auto call = [&](const auto& callback, const auto& latest) {
    const auto news = latest;  // NOLINT(performance-unnecessary-copy-initialization): it is guarded
    std::exception_ptr error;
    lock.unlock();
    try {
      callback(news);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error) Tell([&] { Fail(std::move(error)); });
    return true;
  };
  if (error_) return false;
  if (runtime_.settings.on_failure && failures_reported_ < report_.failures.size()) {
    return call(runtime_.settings.on_failure, report_.failures[failures_reported_++]);
  }
  if (!plan_.settings.on_progress || indices_reported_ >= controller_->indices_done()) return false;
  indices_reported_ = controller_->indices_done();
  return call(plan_.settings.on_progress,
              Progress{indices_reported_, plan_.geometry.indices().size()});
}

// A source gives one range at a time, so that they end in their order.
void Execution::Dispatch() {
  if (!error_ && !controller_->outputs_lost() && controller_->uncertain().empty()) {
    std::erase_if(owed_, [&](Range range) {
      const bool finished = !controller_->tracker().Owes(range);
      if (finished) source_->Finished(range);
      return finished;
    });
  }
  const auto take = [&] {
    const bool wanted = source_ && !controller_->stopping() && controller_->loop().remaining == 0;
    const std::optional<Range> range = wanted ? source_->Take() : std::nullopt;
    if (!range) return false;
    controller_->AddWork(owed_.emplace_back(*range));
    Insert(taken_, *range);
    return true;
  };
  do {
    controller_->Dispatch(plan_.stopwatch.Now());
  } while (take());
}

// Its lane has nothing else, and will get nothing unless another fails.
bool Execution::IsLast(const Order& order) const {
  const LoopState& loop = controller_->loop();
  return loop.remaining == 0 && !source_ && !controller_->tracker().IsBackup(order.lane) &&
         loop.devices[order.lane].queued.size() == 1;
}

// A hand-off doubles the time of a small launch. It is worth that if the chunk could be given up.
// Of the devices that work within the call that starts them, the caller can take only one.
bool Execution::RunsOnCaller(const Order& order) const {
  if (!caller_is_free_ || !IsLast(order) || plan_.settings.deadline != Seconds::max()) return false;
  const bool beside = order.chunk.range != plan_.geometry.indices();
  if (!work_.RunsOnCaller(order.lane, beside)) return false;
  const bool in_place = controller_->loop().devices[order.lane].shares_memory;
  if (!beside) return in_place || controller_->alone() || work_.AtRiskOn(order.lane).irreplaceable;
  const Seconds predicted = order.chunk.predicted;
  const bool brief = predicted > Seconds::zero() && predicted < runtime_.settings.patience;
  const bool taken = !callers_chunks_.empty() && IsSynchronous(callers_chunks_.front());
  return in_place && brief && !lanes_[order.lane].queues->isolated() &&
         !(taken && IsSynchronous(order));
}

// Each is started before any is waited for.
void Execution::RunCallersChunks() {
  while (!callers_chunks_.empty()) {
    const Order order = callers_chunks_.back();
    callers_chunks_.pop_back();
    std::function<void()> meanwhile;
    if (order.chunk.range != plan_.geometry.indices()) meanwhile = [this] { RunCallersChunks(); };
    Submit(order, /*wait_here=*/true, std::move(meanwhile));
    const std::scoped_lock lock(mutex_);
    const std::vector<Order> held = *std::exchange(lanes_[order.lane].held, std::nullopt);
    if (held.empty()) continue;
    Tell([&] {
      for (const Order& next : held) Run(next);
    });
  }
}

bool Execution::Run(const Order& order) {
  Lane& lane = lanes_[order.lane];
  if (lane.held) {
    lane.held->push_back(order);
    return true;
  }
  ChunkFailure failure;
  try {
    if (!lane.queues) {
      lane.queues = runtime_.resources[order.chunk.device]->Borrow(
          fitness_.stuck(order.chunk.device) || runtime_.settings.stage_everything ||
              plan_.context.staged || controller_->tracker().IsBackup(order.lane),
          plan_.deadline());
    }
    if (RunsOnCaller(order)) {
      callers_chunks_.insert(IsSynchronous(order) ? callers_chunks_.begin() : callers_chunks_.end(),
                             order);
      lane.held.emplace();
      return true;
    }
    lane.queues->feeder().Post([this, order, last = IsLast(order), &watch = lane.queues->watch()] {
      const DriverWatch::Scope scope = watch.OpenScope();
      if (!watch.given_up()) Submit(order, /*wait_here=*/last);
    });
    return true;
  } catch (const DriverError& fault) {
    failure.fault = fault;
  } catch (...) {
    failure.thrown = std::current_exception();
  }
  PutBack(order.lane, order.chunk, failure);
  return false;
}

void Execution::Submit(const Order& order, bool wait_here, std::function<void()> meanwhile) {
  const size_t lane = order.lane;
  if (!lanes_[lane].wanted || Cancelled()) return Settle(lane, order.chunk, ChunkFailure{});
  const auto claim = [this, lane, chunk = order.chunk.range](Range indices) {
    Claim(lane, chunk, indices);
  };
  const auto done = [this, lane](const ChunkRecord& measured, const ChunkFailure& failure) {
    Settle(lane, measured, failure.any() ? std::optional(failure) : std::nullopt);
  };
  work_.Submit(*lanes_[lane].queues,
               {lane, order.chunk, plan_.stopwatch, wait_here, claim, done, std::move(meanwhile)});
}

void Execution::Claim(size_t lane, Range chunk, Range indices) {
  const std::scoped_lock lock(mutex_);
  if (controller_->tracker().rival(lane)) wake_caller_.Notify();  // the loser's chunks come back
  if (!controller_->Claim(lane, indices, plan_.stopwatch.Now())) throw GivenUp();
  DeviceReport& device = report_.devices[controller_->tracker().DeviceOf(lane)];
  if (std::exchange(lanes_[lane].last_claimed, chunk) != chunk || device.chunks == 0)
    ++device.chunks;
  device.items += indices.size() * plan_.geometry.items_per_index();
}

void Execution::Settle(size_t lane, ChunkRecord chunk, const std::optional<ChunkFailure>& failure) {
  const std::scoped_lock lock(mutex_);
  if (controller_->tracker().written_off(lane)) return;
  if (chunk.finished == Seconds::zero()) chunk.finished = plan_.stopwatch.Now();
  Tell([&] {
    if (failure) return PutBack(lane, chunk, *failure);
    Record(chunk);
    controller_->Finish(lane, chunk);
  });
  if (controller_->idle() || failure || plan_.settings.on_progress ||
      controller_->dispatch_time() < alarm_) {
    wake_caller_.Notify();
  }
}

void Execution::Record(const ChunkRecord& chunk) {
  DeviceReport& device = report_.devices[chunk.device];
  device.busy += chunk.kernel.busy;
  device.bytes_up += chunk.bytes_up;
  device.bytes_down += chunk.bytes_down;
  if (chunk.kernel.end > Seconds::zero()) {  // otherwise it may still be running
    lanes_[chunk.device].bottleneck.Add(chunk);
    device.bound = lanes_[chunk.device].bottleneck.bound();
    runtime_.resources[chunk.device]->health().Succeeded();
  }
  if (trace_) trace_->Add(chunk);
  if (plan_.context.observer) plan_.context.observer(chunk);
}

void Execution::PutBack(size_t lane, const ChunkRecord& chunk, const ChunkFailure& failure) {
  if (failure.thrown) Fail(failure.thrown);
  if (failure.lost) {
    for (const Range indices : failure.uncertain) controller_->Doubt(indices);
    loss_ = failure.lost;
    controller_->Pause();
  }
  if (!failure.fault) return controller_->PutBack(lane, chunk, std::nullopt);
  failure_log_.Note(chunk.device, chunk.range, *failure.fault);

  // Chunks that were queued together fail together, and count as one failure.
  const ChunkTracker& tracker = controller_->tracker();
  const bool counts = !failure.shrunk && chunk.assigned >= lanes_[lane].last_fault &&
                      !tracker.closed(lane) && !tracker.IsBackup(lane);
  if (counts) lanes_[lane].last_fault = plan_.stopwatch.Now();
  const bool keeps_failing =
      counts && runtime_.resources[chunk.device]->health().CountFailure(*failure.fault);
  ChunkFault fault{failure.uncertain, failure.ruined};
  if (keeps_failing || failure.ruined)
    fault.why_dropped = fmt::format("it failed: {}", failure.fault->what());
  controller_->PutBack(lane, chunk, fault);
}

bool Execution::MayRejoin(size_t device) const {
  const DeviceResources::Lease& queues = lanes_[device].queues;
  const bool silent = fitness_.stuck(device) || (queues && queues->watch().given_up());
  return silent && !fitness_.barred(device);
}

// Takes back a straggler that has answered, or stops a loop that has no device and none in sight.
// Returns whether it did either. A rank does not wait while others could run its indices.
bool Execution::RecallStragglers(std::unique_lock<std::mutex>& lock) {
  bool in_sight = false;
  for (size_t device = 0; device < report_.devices.size(); ++device) {
    if (!controller_->straggles(device)) continue;
    DeviceResources& resources = *runtime_.resources[device];
    lock.unlock();
    AbandonWrittenOff();
    const bool stuck = resources.health().Stuck();
    in_sight |= resources.health().StuckFor() < LongestSilence(resources.patience());
    lock.lock();
    if (stuck) continue;
    Lane& lane = lanes_[device];
    if (lane.queues) lane.queues->watch().Reset();
    lane.abandoned = false;
    fitness_.NoteAnswer(device);
    Tell([&] { controller_->Rejoin(device, plan_.stopwatch.Now()); });
    return true;
  }
  const bool waits = in_sight && (!source_ || source_->Allowance() == Seconds::max());
  if (waits || controller_->able_devices() > 0) return false;
  controller_->Stop();
  return true;
}

// Mends the data of a loop that has paused. Returns whether it is to go on.
bool Execution::Mend() {
  AbandonWrittenOff();
  if (controller_->stopping() || !controller_->halted() || Cancelled()) return false;
  try {
    if (loss_ && !work_.Recover(*loss_, Done())) return false;
  } catch (...) {
    error_ = std::current_exception();
    return false;
  }
  if (loss_) report_.notes.push_back(fmt::format("{}, and were worked out again", loss_->what()));
  loss_.reset();
  const std::scoped_lock lock(mutex_);
  controller_->Resume();
  return true;
}

void Execution::AbandonWrittenOff() {
  const ChunkTracker& tracker = controller_->tracker();
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[i];
    if (!tracker.written_off(i) || !lane.queues || std::exchange(lane.abandoned, true)) continue;
    const RangeSet unclaimed = tracker.unclaimed_when_written_off(i);
    lock.unlock();
    lane.queues->watch().AwaitThreadsOut();
    lane.queues->resources().KeepUntilDrained(lane.queues, work_.Abandon(i, unclaimed));
    lock.lock();
  }
}

RangeSet Execution::Done() const {
  const bool all = !source_ && !plan_.context.only;
  return Difference(all ? SetOf(plan_.geometry.indices()) : taken_, controller_->loop().free);
}

// Brings the late results home. Returns false if some were lost, and the loop is to start over.
bool Execution::Gather() {
  const auto note_reasons = [&] {
    for (size_t i = 0; i < report_.devices.size(); ++i) {
      if (controller_->able(i) || !controller_->WhyLeftOut(i).empty())
        report_.devices[i].left_out = controller_->WhyLeftOut(i);
    }
  };
  note_reasons();
  bool lost = controller_->outputs_lost();
  try {
    if (!error_ && !lost) work_.Gather(report_);
  } catch (const OutputsLost& loss) {
    failure_log_.Note(loss.device, plan_.geometry.indices(), loss.fault);
    runtime_.resources[loss.device]->health().CountFailure(loss.fault);
    controller_->Lose(loss.device, fmt::format("it failed: {}", loss.fault.what()));
    for (size_t i = 0; i < report_.devices.size(); ++i) {
      if (controller_->able(i) && lanes_[i].queues && lanes_[i].queues->watch().given_up())
        controller_->Lose(i, "it stopped answering");
    }
    AbandonWrittenOff();
    note_reasons();
    lost = true;
  } catch (...) {
    Fail(std::current_exception());
  }
  const bool repeatable = lost && work_.Repeatable() && controller_->uncertain().empty();
  work_.Reset(Done());
  for (Lane& lane : lanes_) {
    if (lane.abandoned) lane.queues.reset();
  }
  if (!lost || error_) return true;
  if (!repeatable) {
    controller_->Doubt(plan_.geometry.indices());
    return true;
  }
  for (size_t i = 0; i < report_.devices.size(); ++i) {
    const std::string& why = controller_->WhyLeftOut(i);
    if (!controller_->able(i) && !why.empty()) fitness_.NoteDrop(i, why);
  }
  report_.notes.emplace_back("the loop started over, as a device that held its outputs was lost");
  return false;
}

void Execution::ExplainIdleDevices() {
  const bool indivisible =
      plan_.geometry.indices().size() <= plan_.geometry.grain && !report_.cancelled();
  for (size_t i = 0; i < report_.devices.size(); ++i) {
    DeviceReport& device = report_.devices[i];
    if (device.left_out.empty() && device.chunks == 0 && indivisible)
      device.left_out = "the loop has only one index or work-group in its last dimension";
    if (device.left_out.empty()) device.left_out = controller_->scheduler().WhyUnused(i);
    if (device.left_out.empty() && device.chunks == 0) {
      device.left_out = report_.cancelled() ? "the loop was cancelled" : "it was given no work";
    }
  }
}

void Execution::Learn(const std::string& model_key, const std::shared_ptr<const LoopModel>& prior) {
  const LoopState& loop = controller_->loop();
  const bool stored = runtime_.models.Keeps(model_key);
  std::optional<LoopModel> model =
      stored || trace_ ? controller_->scheduler().Learned() : std::nullopt;
  if (model && trace_) trace_->Learn(loop, *model);
  if (stored) work_.Learn(loop, model);
  if (!model || !stored) return;
  model->loop = report_.name;
  // Meanwhile another loop may have learned of the devices that this one left alone.
  const std::shared_ptr<const LoopModel> latest =
      plan_.context.admission
          ? runtime_.models.Find(model_key, report_.notes, plan_.geometry.items())
          : nullptr;
  if (latest && latest != prior) KeepUnused(loop, *latest, *model);
  Repeats* const repeats = plan_.context.repeats;
  if (repeats != nullptr) CountRepeats(repeats->time, repeats->kernels, *model);
  auto kept = runtime_.models.Put(model_key, std::move(*model));
  if (repeats == nullptr || !report_.failures.empty()) return;
  repeats->most = controller_->scheduler().MostRepeats();
  if (repeats->most == 0) return;
  repeats->loop = loop;
  repeats->loop.now = {};
  repeats->key = model_key;
  repeats->prior = prior;
  repeats->model = std::move(kept);
}

}  // namespace clutil::detail
