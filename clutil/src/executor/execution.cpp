#include "clutil/src/executor/execution.hpp"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "scheduler/src/scheduler.hpp"

namespace clutil::detail {
namespace {

// One run of a loop. Whichever thread finishes a chunk also hands out the next ones, so that no
// thread wakes only to pass a message on. The caller keeps the policy's timer and reports progress.
class Execution {
 public:
  Execution(RuntimeState& runtime, const LoopPlan& plan, Work& work)
      : runtime_(runtime), plan_(plan), work_(work), workers_(runtime.devices.size()) {}

  Report Run() {
    const LoopSettings& settings = plan_.settings;
    const AnyPolicy& policy = settings.policy ? *settings.policy : runtime_.policy;
    report_.name = settings.name.empty() ? plan_.name : settings.name;
    report_.policy = policy.name();
    LoopState loop = DescribeLoop();
    if (!plan_.geometry.empty()) {
      std::string key = settings.name.empty() ? plan_.model_key : "loop " + settings.name;
      if (plan_.resident) key.insert(0, "resident ");  // its transfers are unlike the same loop's
      const std::shared_ptr<const LoopModel> prior = runtime_.models.Find(key, report_.notes);
      Attempt([&] { Begin(std::move(loop), policy, prior.get()); });
      if (!error_) Supervise();
      work_.Close(error_ ? nullptr : &report_);
      if (error_) std::rethrow_exception(error_);
      Conclude(key);
    }
    report_.seconds = plan_.stopwatch.Now();
    return std::move(report_);
  }

 private:
  LoopState DescribeLoop() {
    LoopState loop{
        .range = plan_.geometry.indices(),
        .grain = plan_.geometry.grain,
        .items_per_index = plan_.geometry.items_per_index(),
        .watched = plan_.settings.on_progress || plan_.settings.stop.stop_possible(),
        .resident = plan_.resident,
    };
    loop.devices.reserve(runtime_.pools.size());
    report_.devices.reserve(runtime_.pools.size());
    for (const std::unique_ptr<WorkerPool>& pool : runtime_.pools) {
      const DeviceInfo& info = pool->device().info();
      DeviceState device{
          .name = info.name,
          .is_cpu = info.type == DeviceType::kCpu,
          .shares_memory = pool->shares_memory(),
          .divisible = pool->divisible(),
          .compute_units = info.compute_units,
          .grain = loop.grain,
      };
      std::string left_out = work_.Admit(loop.devices.size(), device);
      device.usable = left_out.empty();
      loop.devices.push_back(std::move(device));
      report_.devices.push_back({.name = info.name, .left_out = std::move(left_out)});
    }
    return loop;
  }

  void Begin(LoopState loop, const AnyPolicy& policy, const LoopModel* prior) {
    scheduler_.emplace(std::move(loop), policy.Make(), prior);
    if (plan_.why_one_device.empty()) return;
    const size_t chosen = scheduler_->FastestDevice();
    for (size_t i = 0; i < report_.devices.size(); ++i) {
      if (i == chosen || !scheduler_->loop().devices[i].usable) continue;
      scheduler_->LeaveOut(i);
      report_.devices[i].left_out = plan_.why_one_device;
    }
  }

  void Supervise() {
    std::unique_lock lock(mutex_);
    if (const std::optional<ChunkRecord> only = Dispatch(/*keep_only_chunk=*/true)) {
      lock.unlock();
      Submit(*only, /*wait_here=*/true);
      lock.lock();
    }
    uint64_t reported = 0;
    for (;;) {
      if (plan_.settings.on_progress && reported != indices_done_ && !error_) {
        reported = indices_done_;
        ReportProgress(lock, reported);
      } else if (in_flight_ == 0 && (Stopping() || scheduler_->done())) {
        return;
      } else if (alarm_ = Stopping() ? Seconds::max() : scheduler_->wake_time();
                 alarm_ == Seconds::max()) {
        wake_caller_.wait(lock);
      } else if (plan_.stopwatch.Now() < alarm_) {
        wake_caller_.wait_until(lock, plan_.stopwatch.Moment(alarm_));
      } else {
        Dispatch();
      }
    }
  }

  void ReportProgress(std::unique_lock<std::mutex>& lock, uint64_t done) {
    std::exception_ptr error;
    lock.unlock();
    try {
      plan_.settings.on_progress({done, plan_.geometry.indices().size()});
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error) Fail(std::move(error));
  }

  // Posts new chunks to their workers. A hand-off doubles the time of a small launch, so a chunk
  // that is the whole loop may be kept for the caller instead.
  std::optional<ChunkRecord> Dispatch(bool keep_only_chunk = false) {
    std::optional<ChunkRecord> kept;
    if (Stopping()) return kept;
    Attempt([&] {
      for (const ChunkRecord& chunk : scheduler_->Assign(plan_.stopwatch.Now())) {
        WorkerPool& pool = *runtime_.pools[chunk.device];
        WorkerPool::Lease& worker = workers_[chunk.device];
        if (!worker) worker = pool.Borrow();
        if (keep_only_chunk && chunk.range == plan_.geometry.indices() &&
            work_.RunsOnCaller(pool)) {
          kept = chunk;
        } else {
          worker->feeder().Post([this, chunk] { Submit(chunk, /*wait_here=*/false); });
        }
        ++in_flight_;
      }
    });
    return kept;
  }

  void Submit(const ChunkRecord& chunk, bool wait_here) {
    if (Stopping()) return Settle([&] { scheduler_->PutBack(chunk); });
    const auto done = [this](const ChunkRecord& measured, std::exception_ptr error) {
      Settle([&] { error ? Fail(std::move(error)) : Record(measured); });
    };
    work_.Submit(*workers_[chunk.device], {chunk, plan_.stopwatch, wait_here, done});
  }

  // Takes a chunk off the books in the given way, and fills the room that it leaves.
  template <class Entry>
  void Settle(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    --in_flight_;
    Attempt(entry);
    Dispatch();
    if (in_flight_ == 0 || plan_.settings.on_progress || scheduler_->wake_time() < alarm_) {
      wake_caller_.notify_one();
    }
  }

  void Record(ChunkRecord chunk) {
    chunk.finished = plan_.stopwatch.Now();
    indices_done_ += chunk.range.size();
    DeviceReport& device = report_.devices[chunk.device];
    device.items += chunk.range.size() * plan_.geometry.items_per_index();
    device.chunks += 1;
    device.busy += chunk.kernel.busy;
    device.bytes_up += chunk.bytes_up;
    device.bytes_down += chunk.bytes_down;
    scheduler_->Finish(chunk);
  }

  void Conclude(const std::string& model_key) {
    report_.unfinished = scheduler_->loop().free;
    for (size_t i = 0; i < report_.devices.size(); ++i) {
      DeviceReport& device = report_.devices[i];
      if (device.left_out.empty()) device.left_out = scheduler_->WhyUnused(i);
      if (device.left_out.empty() && device.chunks == 0) {
        device.left_out = report_.cancelled() ? "the loop was cancelled" : "it was given no work";
      }
    }
    if (!runtime_.models.Keeps(model_key)) return;
    if (auto model = scheduler_->Learned()) runtime_.models.Put(model_key, std::move(*model));
  }

  // Runs code that calls the policy, which may be the user's.
  template <class Action>
  void Attempt(const Action& action) {
    try {
      action();
    } catch (const PolicyError& error) {
      Fail(std::make_exception_ptr(
          Error(fmt::format("policy {}: {}", report_.policy, error.what()))));
    } catch (...) {
      Fail(std::current_exception());
    }
  }

  void Fail(std::exception_ptr error) {
    if (!error_) error_ = std::move(error);
    failed_ = true;
  }

  bool Stopping() const { return failed_ || plan_.settings.stop.stop_requested(); }

  RuntimeState& runtime_;
  const LoopPlan& plan_;
  Work& work_;
  std::vector<WorkerPool::Lease> workers_;  // borrowed with a device's first chunk
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;  // guards all below while chunks are in flight
  std::condition_variable wake_caller_;
  std::optional<Scheduler> scheduler_;
  Report report_;
  size_t in_flight_ = 0;
  uint64_t indices_done_ = 0;
  Seconds alarm_ = Seconds::max();  // when the caller will wake by itself
  std::exception_ptr error_;
};

}  // namespace

Report Execute(RuntimeState& runtime, const LoopPlan& plan, Work& work) {
  return Execution(runtime, plan, work).Run();
}

}  // namespace clutil::detail
