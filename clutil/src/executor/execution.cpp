#include "clutil/src/executor/execution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "scheduler/src/pina/memory.hpp"

namespace clutil::detail {

// Loops that move their data in other ways have other models.
std::string ModelKey(const LoopSettings& settings, std::string fallback, bool resident,
                     const RuntimeState& runtime) {
  std::string key = settings.name.empty() ? std::move(fallback) : KeyOfNamedLoop(settings.name);
  if (resident) key.insert(0, "resident ");
  if (runtime.settings.stage_everything && !key.empty()) key.insert(0, "staged ");
  return key;
}

bool IsWatched(const LoopSettings& settings) {
  return settings.on_progress || settings.stop.stop_possible() ||
         settings.deadline != Seconds::max();
}

// Runs code that calls the policy, which may be the user's.
template <class Action>
void Execution::Attempt(const Action& action) {
  try {
    action();
  } catch (const PolicyError& error) {
    Fail(
        std::make_exception_ptr(Error(fmt::format("policy {}: {}", report_.policy, error.what()))));
  } catch (...) {
    Fail(std::current_exception());
  }
}

void Execution::Fail(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  stopping_ = true;
}

Execution::Execution(RuntimeState& runtime, const LoopPlan& plan, Work& work)
    : runtime_(runtime),
      plan_(plan),
      work_(work),
      lanes_(2 * (plan.with_host ? runtime.pools.size() : runtime.devices.size())),
      wake_caller_(gate()     ? gate()->bell()
                   : supply() ? supply()->bell()
                              : own_bell_) {}

Report Execution::Run() {
  const auto end_trace = [&](std::string error) {
    if (trace_) trace_->End(report_, plan_.stopwatch.Now(), std::move(error));
  };
  try {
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
  if (plan_.geometry.empty()) {
    DescribeLoop();
    return;
  }
  const std::string key = ModelKey(settings, plan_.model_key, plan_.resident, runtime_);
  const std::shared_ptr<const LoopModel> prior = runtime_.models.Find(key, report_.notes);
  do {
    Attempt([&] { Begin(DescribeLoop(), policy, prior.get()); });
    if (!error_) Supervise();
    Gather();
  } while (StartOver());

  for (std::unique_lock lock(mutex_); CallBack(lock);) continue;
  if (error_ && supply()) supply()->Abort();
  if (error_) std::rethrow_exception(error_);
  report_.unfinished = scheduler_->loop().free;
  report_.seconds = plan_.stopwatch.Now();
  setbacks_.ThrowUnlessFinished(Cancelled(), settings.deadline);
  Conclude(key, prior.get());
}

LoopState Execution::DescribeLoop() {
  LoopState loop{
      .range = plan_.geometry.indices(),
      .grain = plan_.geometry.grain,
      .items_per_index = plan_.geometry.items_per_index(),
      .watched = IsWatched(plan_.settings) || supply() != nullptr,
      .resident = plan_.resident,
      .recurring = !plan_.errand.spare.empty(),
  };
  const std::span pools(runtime_.pools.data(), lanes_.size() / 2);
  loop.devices.reserve(pools.size());
  report_.devices.clear();
  report_.devices.reserve(pools.size());
  for (const std::unique_ptr<WorkerPool>& pool : pools) {
    const DeviceInfo& info = pool->device().info();
    DeviceState device{
        .name = info.name,
        .is_cpu = info.type == DeviceType::kCpu,
        .shares_memory = pool->shares_memory() && !runtime_.settings.stage_everything,
        .divisible = pool->divisible(),
        .compute_units = pool->compute_units(),
        .grain = loop.grain,
    };
    if (const SimulatedDevice* probed = runtime_.probed[pool->position()]) {
      device.width = probed->width;
      device.speed = probed->items_per_second;
    }
    if (loop.recurring && plan_.errand.spare[pool->position()] > 0)
      device.spare = plan_.errand.spare[pool->position()];
    std::string left_out = work_.Admit(pool->position(), device);
    if (plan_.errand.required_device.value_or(pool->position()) != pool->position()) {
      left_out = "the task is for another device";
    }
    if (left_out.empty()) left_out = lanes_[pool->position()].why_dropped;
    device.usable = left_out.empty();
    loop.devices.push_back(std::move(device));
    report_.devices.push_back({.name = info.name, .left_out = std::move(left_out)});
  }
  ExcludeUnwell(loop);
  able_ = static_cast<size_t>(std::ranges::count_if(loop.devices, &DeviceState::usable));
  return loop;
}

void Execution::Begin(LoopState loop, const AnyPolicy& policy, const LoopModel* prior) {
  if (runtime_.tracer && !trace_ && !supply()) {
    trace_.emplace(*runtime_.tracer, report_, loop, plan_.stopwatch.Moment({}),
                   plan_.errand.lineage);
  }
  std::unique_ptr<Policy> made = policy.Make();
  work_.Recall(loop, prior, HasRepeatableSplit(*made));
  scheduler_.emplace(std::move(loop), std::move(made), prior, gate());
  if (supply()) scheduler_->Restrict(supplied_);
  ledger_.emplace(*scheduler_, runtime_.settings.patience);
  indices_done_ = 0;
  confined_ = false;
  stopping_ = able_ == 0;
  set_aside_.clear();
  std::optional<size_t> planned = plan_.errand.planned_device;
  if (planned && !scheduler_->loop().devices[*planned].usable) planned.reset();
  if (!plan_.why_one_device.empty()) {
    ConfineTo(planned.value_or(scheduler_->FastestDevice()), plan_.why_one_device);
    return;
  }
  const std::vector<double>& spare = plan_.errand.spare;
  SetAside([&](size_t i) { return planned ? i != planned : i < spare.size() && spare[i] == 0; });
}

// Unless that would leave none.
void Execution::SetAside(const std::function<bool(size_t device)>& unwanted) {
  for (size_t i = 0; i < report_.devices.size(); ++i) {
    if (scheduler_->loop().devices[i].usable && unwanted(i)) set_aside_.push_back(i);
  }
  if (set_aside_.size() == able_) set_aside_.clear();
  for (const size_t device : set_aside_) scheduler_->LeaveOut(device);
}

void Execution::ConfineTo(size_t device, const std::string& reason) {
  confined_ = true;
  set_aside_.clear();
  for (size_t i = 0; i < report_.devices.size(); ++i) {
    if (i == device || !scheduler_->loop().devices[i].usable) continue;
    scheduler_->LeaveOut(i);
    report_.devices[i].left_out = reason;
  }
}

void Execution::Supervise() {
  std::unique_lock lock(mutex_);
  Watch();
  if (const std::optional<Order> only = Dispatch(/*keep_only_chunk=*/true)) {
    lock.unlock();
    Submit(*only, /*wait_here=*/true);
    lock.lock();
  }
  for (;;) {
    if (CallBack(lock)) continue;
    const bool done = scheduler_->done() && (!supply() || supply()->Exhausted());
    if (ledger_->idle() && (Stopping() || done)) return;
    const Seconds now = plan_.stopwatch.Now();
    alarm_ = Stopping() ? next_watch_ : std::min(next_watch_, scheduler_->wake_time());
    if (now < alarm_) {
      const Clock::time_point alarm = plan_.stopwatch.Moment(alarm_);
      lock.unlock();
      wake_caller_.Await(alarm);
      lock.lock();
      if (gate() || supply()) Dispatch();
      continue;
    }
    if (now >= next_watch_) Watch();
    Dispatch();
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
    if (error) Fail(std::move(error));
    return true;
  };
  if (error_) return false;
  if (runtime_.settings.on_failure && failures_reported_ < report_.failures.size()) {
    return call(runtime_.settings.on_failure, report_.failures[failures_reported_++]);
  }
  if (!plan_.settings.on_progress || indices_reported_ >= indices_done_) return false;
  indices_reported_ = indices_done_;
  return call(plan_.settings.on_progress, Progress{indices_done_, plan_.geometry.indices().size()});
}

// Posts new chunks to their workers, but may return one for the caller to run instead.
std::optional<Order> Execution::Dispatch(bool keep_only_chunk) {
  std::optional<Order> kept;
  for (bool refused = true; !Stopping() && (Restock() || refused);) {
    refused = false;
    Attempt([&] {
      for (const Order& order : ledger_->Assign(plan_.stopwatch.Now())) {
        const bool keep = keep_only_chunk && RunsOnCaller(order);
        const bool taken = Post(order, keep);
        if (taken && keep) kept = order;
        refused |= !taken;
      }
    });
  }
  if (gate()) gate()->EndRound();
  return kept;
}

// One range at a time, so that they end in their order.
bool Execution::Restock() {
  if (!supply() || scheduler_->loop().remaining > 0) return false;
  const std::optional<Range> range = supply()->Take();
  if (!range) return false;
  scheduler_->Free(owed_.emplace_back(*range));
  Insert(supplied_, *range);
  return true;
}

void Execution::ReturnFinished() {
  if (error_ || outputs_lost_ || setbacks_.in_doubt()) return;
  std::erase_if(owed_, [&](Range range) {
    const bool finished = !ledger_->Owes(range);
    if (finished) supply()->Finished(range);
    return finished;
  });
}

// A hand-off doubles the time of a small launch. It is worth that if the chunk could be given up.
bool Execution::RunsOnCaller(const Order& order) const {
  if (order.chunk.range != plan_.geometry.indices() || !work_.RunsOnCaller()) return false;
  if (plan_.settings.deadline != Seconds::max() || supply()) return false;
  return able_ == 1 || scheduler_->loop().devices[order.lane].shares_memory ||
         work_.StakeOf(order.lane).irreplaceable;
}

// Returns false if the chunk had to be put back.
bool Execution::Post(const Order& order, bool keep) {
  Lane& lane = lanes_[order.lane];
  Mishap mishap;
  try {
    if (!lane.worker) {
      lane.worker = runtime_.pools[order.chunk.device]->Borrow(
          lane.isolated || runtime_.settings.stage_everything || ledger_->IsBackup(order.lane));
    }
    if (keep) return true;
    lane.worker->feeder().Post([this, order, &tether = lane.worker->tether()] {
      const Tether::Grip grip = tether.Hold();
      if (!tether.cut()) Submit(order, /*wait_here=*/false);
    });
    return true;
  } catch (const DriverError& fault) {
    mishap.fault = fault;
  } catch (...) {
    mishap.thrown = std::current_exception();
  }
  Recover(order.lane, order.chunk, mishap);
  return false;
}

void Execution::Submit(const Order& order, bool wait_here) {
  const size_t lane = order.lane;
  if (Stopping() || lanes_[lane].closed) return Settle(lane, order.chunk, Mishap{});
  const auto claim = [this, lane](Range indices) { Claim(lane, indices); };
  const auto done = [this, lane](const ChunkRecord& measured, Mishap mishap) {
    Settle(lane, measured, mishap.any() ? std::optional(std::move(mishap)) : std::nullopt);
  };
  work_.Submit(*lanes_[lane].worker, {lane, order.chunk, plan_.stopwatch, wait_here, claim, done});
}

void Execution::Claim(size_t lane, Range indices) {
  const std::scoped_lock lock(mutex_);
  if (ledger_->rival(lane)) EndRace(lane);
  if (lanes_[lane].given_up) throw GivenUp();
  DeviceReport& device = report_.devices[ledger_->DeviceOf(lane)];
  if (ledger_->Claim(lane, indices, plan_.stopwatch.Now())) ++device.chunks;
  device.items += indices.size() * plan_.geometry.items_per_index();
  indices_done_ += indices.size();
}

// Takes a chunk off the books, and fills the room that it leaves.
void Execution::Settle(size_t lane, const ChunkRecord& chunk, std::optional<Mishap> mishap) {
  const std::scoped_lock lock(mutex_);
  if (lanes_[lane].given_up) return;
  Attempt([&] { mishap ? Recover(lane, chunk, *mishap) : Record(lane, chunk); });
  ReturnFinished();
  Dispatch();
  if (ledger_->idle() || mishap || plan_.settings.on_progress || scheduler_->wake_time() < alarm_) {
    wake_caller_.Ring();
  }
}

void Execution::Record(size_t lane, ChunkRecord chunk) {
  chunk.finished = plan_.stopwatch.Now();
  DeviceReport& device = report_.devices[chunk.device];
  device.busy += chunk.kernel.busy;
  device.bytes_up += chunk.bytes_up;
  device.bytes_down += chunk.bytes_down;
  lanes_[chunk.device].bottleneck.Add(chunk);
  device.bound = lanes_[chunk.device].bottleneck.bound();
  runtime_.pools[chunk.device]->health().Succeeded();
  if (trace_) trace_->Add(chunk);
  if (plan_.errand.observer) plan_.errand.observer(chunk);
  if (gate() && !ledger_->IsBackup(lane)) gate()->Release(chunk);
  ledger_->Finish(lane, chunk);
}

void Execution::Conclude(const std::string& model_key, const LoopModel* prior) {
  for (size_t i = 0; i < report_.devices.size(); ++i) {
    DeviceReport& device = report_.devices[i];
    if (std::ranges::count(set_aside_, i) > 0)
      device.left_out = "the work was placed on other devices";
    if (device.left_out.empty()) device.left_out = scheduler_->WhyUnused(i);
    if (device.left_out.empty() && device.chunks == 0) {
      device.left_out = report_.cancelled() ? "the loop was cancelled" : "it was given no work";
    }
  }
  const bool stored = runtime_.models.Keeps(model_key);
  std::optional<LoopModel> model = stored || trace_ ? scheduler_->Learned() : std::nullopt;
  if (model && trace_) trace_->Learn(scheduler_->loop(), *model);
  if (stored) work_.Learn(scheduler_->loop(), model);
  if (!model || !stored) return;
  model->loop = report_.name;
  // Meanwhile another loop may have learned of the devices that this one left alone.
  const std::shared_ptr<const LoopModel> latest =
      gate() ? runtime_.models.Find(model_key, report_.notes) : nullptr;
  if (latest && latest.get() != prior) KeepUnused(scheduler_->loop(), *latest, *model);
  runtime_.models.Put(model_key, std::move(*model));
}

}  // namespace clutil::detail
