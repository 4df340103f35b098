#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "executor/device_fitness.hpp"
#include "executor/loop_plan.hpp"
#include "executor/work.hpp"
#include "report/bottleneck.hpp"
#include "report/failure_log.hpp"
#include "report/loop_trace.hpp"
#include "scheduler/loop_controller.hpp"

namespace clutil::detail {

/// Drives a `LoopController` with real devices, threads and time.
///
/// The thread that finishes a chunk pulls the next ones, so that none wakes only to pass a message
/// on. The caller runs a loop of one chunk itself, and the planned shares of devices that work in
/// its memory. Otherwise it keeps the timers and calls the callbacks, which it could not do from
/// inside a driver that hangs.
class Execution final : private LoopDriver {
 public:
  Execution(RuntimeState& runtime, const LoopPlan& plan, Work& work);

  /// However it ends, nothing can touch the caller's memory afterwards.
  Report Run();

 private:
  struct Lane {
    DeviceResources::Lease queues;    // borrowed with its first chunk
    std::atomic<bool> wanted = true;  // `LoopController::Wants`, for a thread without the lock
    std::optional<std::vector<Order>> held;  // until the caller, who has the lane, is through
    bool abandoned = false;
    Range last_claimed;  // the chunk
    Seconds last_fault = Seconds::min();
    Bottleneck bottleneck;
  };

  // On the caller's thread, in order.
  void Perform();
  LoopState AdmitDevices();
  void CatchUp(size_t device);
  void Begin(const AnyPolicy& policy, const LoopModel* prior);
  void TakeOver(const ChunkRecord& chunk, const ChunkFailure& failure);
  void Supervise();
  void RunCallersChunks();
  bool CallBack(std::unique_lock<std::mutex>& lock);
  bool RecallStragglers(std::unique_lock<std::mutex>& lock);
  bool Mend();
  void AbandonWrittenOff();
  RangeSet Done() const;
  bool Gather();
  void ExplainIdleDevices();
  void Learn(const std::string& model_key, const std::shared_ptr<const LoopModel>& prior);

  // On any thread.
  void Submit(const Order& order, bool wait_here, std::function<void()> meanwhile = {});
  void Claim(size_t lane, Range chunk, Range indices);
  void Settle(size_t lane, ChunkRecord chunk, const std::optional<ChunkFailure>& failure);

  // With the lock held.
  bool Run(const Order& order) override;
  bool GiveUp(size_t lane) override { return lanes_[lane].queues->watch().GiveUp(); }
  bool Exposed(size_t lane) const override { return lanes_[lane].queues->watch().exposed(); }
  DataAtRisk AtRiskOn(size_t device) const override { return work_.AtRiskOn(device); }
  bool MayRejoin(size_t device) const override;
  bool DataOverdue() const override {
    return runtime_.resources.front()->memory().host().overdue > 0;
  }
  void NoteStall(size_t device, Range indices, const std::string& what) override {
    failure_log_.Note(device, indices, Error(what));
  }
  template <class Event>
  void Tell(const Event& event);
  void Dispatch();
  bool IsLast(const Order& order) const;
  bool IsSynchronous(const Order& order) const {
    return runtime_.resources[order.lane]->quirks().synchronous;
  }
  bool RunsOnCaller(const Order& order) const;
  void Record(const ChunkRecord& chunk);
  void PutBack(size_t lane, const ChunkRecord& chunk, const ChunkFailure& failure);
  void Fail(std::exception_ptr error);

  bool Cancelled() const {
    return plan_.settings.stop.stop_requested() || plan_.context.cancel.stop_requested();
  }

  RuntimeState& runtime_;
  const LoopPlan& plan_;
  Work& work_;
  WorkSource* const source_;
  std::vector<Lane> lanes_;
  WakeEvent own_wake_event_;
  WakeEvent& wake_caller_;
  std::vector<Order> callers_chunks_;  // for it alone; the last is the first to start

  std::mutex mutex_;  // guards all below, and the lanes, while chunks are in flight
  DeviceFitness fitness_;
  std::optional<LoopController> controller_;
  Report report_;
  std::optional<LoopTrace> trace_;
  FailureLog failure_log_{report_};
  bool caller_is_free_ = false;
  RangeSet taken_;                // all indices so far, if they do not come at once
  std::vector<Range> owed_;       // those from the source that are not finished, as they came
  std::optional<DataLost> loss_;  // why the loop has paused, or cannot finish
  uint64_t indices_reported_ = 0;
  size_t failures_reported_ = 0;
  Seconds alarm_ = Seconds::max();  // when the caller will wake by itself
  std::exception_ptr error_;
};

}  // namespace clutil::detail
