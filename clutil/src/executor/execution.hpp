#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clutil/loop.hpp"
#include "clutil/report.hpp"
#include "clutil/src/executor/errand.hpp"
#include "clutil/src/executor/setbacks.hpp"
#include "clutil/src/executor/work.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/runtime_state.hpp"
#include "clutil/src/trace/loop_trace.hpp"
#include "scheduler/src/bottleneck.hpp"
#include "scheduler/src/ledger.hpp"

namespace clutil::detail {

/// A loop as the executor needs it.
struct LoopPlan {
  const LoopSettings& settings;
  const Geometry& geometry;
  Stopwatch stopwatch;         ///< Started when the loop was called.
  std::string name;            ///< For the report, unless the loop has its own.
  std::string model_key;       ///< The same for the model. Empty if such a loop has none.
  bool resident = false;       ///< As in `LoopState`.
  std::string why_one_device;  ///< Unless empty, only the fastest device runs, for this reason.
  bool with_host = false;      ///< The host takes part, if the runtime has a place for it.
  std::vector<std::string> notes{};  ///< For the report.
  Errand errand{};
};

/// Names a loop's model. `fallback` is for a loop without a name, and is empty if it has no model.
std::string ModelKey(const LoopSettings& settings, std::string fallback, bool resident,
                     const RuntimeState& runtime);

/// As `LoopState::watched`.
bool IsWatched(const LoopSettings& settings);

/// One run of a loop. Whichever thread finishes a chunk also hands out the next ones, so that no
/// thread wakes only to pass a message on. The caller keeps the timers and calls the callbacks.
class Execution {
 public:
  Execution(RuntimeState& runtime, const LoopPlan& plan, Work& work);

  /// However it ends, nothing can touch the caller's memory afterwards.
  Report Run();

 private:
  struct Lane {
    WorkerPool::Lease worker;          // borrowed with its first chunk
    std::atomic<bool> closed = false;  // chunks that have not started come back
    bool given_up = false;             // its tether is cut
    bool stall_noted = false;
    bool isolated = false;
    Seconds last_fault = Seconds::min();
    std::vector<Range> abandoned;  // what it may still be running, once given up
    std::string why_dropped;
    Bottleneck bottleneck;
  };

  // execution.cpp: handing out chunks and taking them back.
  void Perform();
  LoopState DescribeLoop();
  void Begin(LoopState loop, const AnyPolicy& policy, const LoopModel* prior);
  void SetAside(const std::function<bool(size_t device)>& unwanted);
  void ConfineTo(size_t device, const std::string& reason);
  void Supervise();
  bool CallBack(std::unique_lock<std::mutex>& lock);
  std::optional<Order> Dispatch(bool keep_only_chunk = false);
  bool Restock();
  void ReturnFinished();
  bool RunsOnCaller(const Order& order) const;
  bool Post(const Order& order, bool keep);
  void Submit(const Order& order, bool wait_here);
  void Claim(size_t lane, Range indices);
  void Settle(size_t lane, const ChunkRecord& chunk, std::optional<Mishap> mishap);
  void Record(size_t lane, ChunkRecord chunk);
  void Conclude(const std::string& model_key, const LoopModel* prior);
  template <class Action>
  void Attempt(const Action& action);
  void Fail(std::exception_ptr error);
  bool Cancelled() const {
    return plan_.settings.stop.stop_requested() || plan_.errand.cancel.stop_requested();
  }
  bool Stopping() const { return stopping_ || Cancelled(); }
  Gate* gate() const { return plan_.errand.gate; }
  Supply* supply() const { return plan_.errand.supply; }

  // recovery.cpp: what to do when a device fails or stalls.
  void ExcludeUnwell(LoopState& loop);
  void Recover(size_t lane, const ChunkRecord& chunk, const Mishap& mishap);
  void Drop(size_t device, std::string reason);
  void AbandonPlan();
  void Watch();
  void HandleStall(const Stall& stall);
  bool GiveUp(size_t lane, std::string_view reason);
  void EndRace(size_t winner);
  void Gather();
  bool StartOver();

  RuntimeState& runtime_;
  const LoopPlan& plan_;
  Work& work_;
  std::vector<Lane> lanes_;
  std::atomic<bool> stopping_ = false;
  Bell own_bell_;
  Bell& wake_caller_;

  std::mutex mutex_;  // guards all below, and the lanes, while chunks are in flight
  std::optional<Scheduler> scheduler_;
  std::optional<Ledger> ledger_;
  Report report_;
  std::optional<LoopTrace> trace_;
  Setbacks setbacks_{report_};
  size_t able_ = 0;  // devices that could run the loop and have not been dropped
  bool confined_ = false;
  std::vector<size_t> set_aside_;  // by the errand's plan alone
  std::vector<Range> supplied_;    // all so far, joined
  std::vector<Range> owed_;        // those that are not finished, as they came
  bool outputs_lost_ = false;
  bool repeatable_ = false;
  uint64_t indices_done_ = 0;
  uint64_t indices_reported_ = 0;
  size_t failures_reported_ = 0;
  Seconds alarm_ = Seconds::max();  // when the caller will wake by itself
  Seconds next_watch_{};
  std::exception_ptr error_;
};

}  // namespace clutil::detail
