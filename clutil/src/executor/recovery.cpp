// The half of `Execution` that deals with devices which fail or stall. docs/failures.md has the
// rules.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clutil/src/executor/execution.hpp"

namespace clutil::detail {

// Where no device is well there is nothing to lose by trying them all again.
void Execution::ExcludeUnwell(LoopState& loop) {
  std::vector<std::pair<size_t, std::string>> unwell;
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    if (!loop.devices[i].usable) continue;
    Health& health = runtime_.pools[i]->health();
    lanes_[i].isolated = health.Stuck();  // its old commands may still write to `Array`s
    if (lanes_[i].isolated) {
      unwell.emplace_back(i, "it has not finished a chunk that an earlier loop gave up");
    } else if (const std::string cause = health.WhyQuarantined(); !cause.empty()) {
      unwell.emplace_back(i, "it is quarantined, as it kept failing: " + cause);
    }
  }
  if (std::ssize(unwell) == std::ranges::count_if(loop.devices, &DeviceState::usable)) return;
  for (auto& [device, reason] : unwell) {
    loop.devices[device].usable = false;
    report_.devices[device].left_out = std::move(reason);
  }
}

void Execution::Recover(size_t lane, const ChunkRecord& chunk, const Mishap& mishap) {
  if (gate() && !ledger_->IsBackup(lane)) gate()->Release(chunk);
  ledger_->PutBack(lane, chunk.range);
  if (mishap.thrown) Fail(mishap.thrown);
  if (!mishap.fault) return;

  const size_t device = chunk.device;
  setbacks_.Note(device, chunk.range, *mishap.fault);
  for (const Range indices : mishap.uncertain) setbacks_.Doubt(indices);
  if (setbacks_.in_doubt()) stopping_ = true;
  if (ledger_->IsBackup(lane)) return ledger_->Close(lane);
  if (chunk.range == plan_.geometry.indices() && work_.StakeOf(device).outputs) {
    ConfineTo(device, "another device had already taken the outputs as its own");
  }

  // Chunks that were queued together fail together, and count as one failure.
  Seconds& last_fault = lanes_[lane].last_fault;
  const bool fresh = !mishap.shrunk && chunk.assigned >= last_fault && !lanes_[lane].closed;
  if (fresh) last_fault = plan_.stopwatch.Now();
  const bool keeps_failing = fresh && runtime_.pools[device]->health().Strike(*mishap.fault);
  outputs_lost_ |= mishap.ruined;
  if (keeps_failing || mishap.ruined)
    Drop(device, fmt::format("it failed: {}", mishap.fault->what()));
}

void Execution::Drop(size_t device, std::string reason) {
  Lane& lane = lanes_[device];
  ledger_->Close(device);
  AbandonPlan();
  if (!lane.closed.exchange(true)) {
    --able_;
    report_.devices[device].left_out = lane.why_dropped = std::move(reason);
  }
  const bool holds_results = confined_ || report_.devices[device].items > 0;
  outputs_lost_ |= holds_results && work_.StakeOf(device).outputs;
  if (outputs_lost_ || able_ == 0) stopping_ = true;
}

// The device that the loop was placed on is in trouble, so the others join in.
void Execution::AbandonPlan() {
  for (const size_t device : std::exchange(set_aside_, {})) scheduler_->Readmit(device);
}

void Execution::Watch() {
  const Seconds now = plan_.stopwatch.Now();
  const Seconds deadline = plan_.settings.deadline;
  const Seconds patience = runtime_.settings.patience;
  next_watch_ = std::min(now + WatchInterval(patience), now < deadline ? deadline : Seconds::max());
  if (now >= deadline) stopping_ = true;
  if (trace_) trace_->Share(now);
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (!ledger_->busy(lane)) continue;
    // A chunk that is about to end is a smaller loss than the only copy of some data.
    const bool grace = work_.StakeOf(ledger_->DeviceOf(lane)).irreplaceable;
    const bool overdue =
        now - deadline >= (grace ? std::min(patience, kDefaultPatience) : Seconds{});
    if (overdue && GiveUp(lane, "it was still working at the deadline")) continue;
    if (const std::optional<Stall> stall = ledger_->FindStall(lane, now)) HandleStall(*stall);
  }
}

void Execution::HandleStall(const Stall& stall) {
  AbandonPlan();
  Lane& lane = lanes_[stall.lane];
  const size_t device = ledger_->DeviceOf(stall.lane);
  const Stake stake = work_.StakeOf(device);
  const auto note = [&](std::string_view response) {
    if (std::exchange(lane.stall_noted, true)) return;
    setbacks_.Note(
        device, stall.indices,
        Error(fmt::format("silent for {:.2f} s, so {}", stall.waited.count(), response)));
  };
  // Starting over wastes the loop so far, so the wait must have cost as much.
  const bool start_over = stake.outputs && able_ > 1 && 2 * stall.waited > plan_.stopwatch.Now();
  const bool alarming = stall.waited / kPatienceWhenHelpless > runtime_.settings.patience;
  const bool hand_back = !stall.spare && supply() && stall.waited > supply()->Allowance();
  if (stake.irreplaceable || lane.worker->tether().exposed()) {
    if (alarming) note("it is waited for: it works on data that no other device may touch");
  } else if (scheduler_->repeatable_split() && !Stopping()) {
    if (alarming) note("it is waited for: the policy's split is fixed");
  } else if ((ledger_->IsBackup(stall.lane) && stall.spare) || Stopping() || start_over ||
             hand_back) {
    if (GiveUp(stall.lane, "it stopped answering")) note("it is given up");
  } else if (stall.spare && !stake.outputs) {
    note(fmt::format("{} runs them too", report_.devices[*stall.spare].name));
    Post(ledger_->BackUp(stall, plan_.stopwatch.Now()), /*keep=*/false);
  }
}

// Fails if the driver can touch the caller's memory.
bool Execution::GiveUp(size_t lane, std::string_view reason) {
  if (!lanes_[lane].worker->tether().Cut()) return false;
  lanes_[lane].given_up = true;
  lanes_[lane].abandoned = ledger_->WriteOff(lane);
  if (ledger_->IsBackup(lane)) return true;
  if (gate()) gate()->ReleaseAll(lane);
  if (work_.StakeOf(lane).irreplaceable) {
    for (const Range indices : lanes_[lane].abandoned) setbacks_.Doubt(indices);
  }
  Drop(lane, std::string(reason));
  return true;
}

// A backup can always be given up, so one of the two is.
void Execution::EndRace(size_t winner) {
  const std::string_view reason = "it stopped answering, and another device ran its chunk";
  if (!GiveUp(*ledger_->rival(winner), reason)) GiveUp(winner, reason);
  Dispatch();
  wake_caller_.Ring();
}

void Execution::Gather() {
  std::vector<std::pair<Lane*, std::shared_ptr<void>>> remains;
  for (size_t i = 0; i < lanes_.size(); ++i) {
    if (!lanes_[i].given_up || !lanes_[i].worker) continue;
    lanes_[i].worker->tether().AwaitLetGo();
    remains.emplace_back(&lanes_[i], work_.Abandon(i, lanes_[i].abandoned));
  }
  try {
    if (!error_ && !outputs_lost_) work_.Gather(report_);
  } catch (const OutputsLost& loss) {
    setbacks_.Note(loss.device, plan_.geometry.indices(), loss.fault);
    runtime_.pools[loss.device]->health().Strike(loss.fault);
    Drop(loss.device, fmt::format("it failed: {}", loss.fault.what()));
    outputs_lost_ = true;
  } catch (...) {
    Fail(std::current_exception());
  }
  repeatable_ = outputs_lost_ && work_.Repeatable();
  work_.Reset();
  for (auto& [lane, kept] : remains) {
    WorkerPool& pool = lane->worker->pool();
    pool.Shelter(std::move(lane->worker), std::move(kept));
  }
}

// Each new start has one device fewer.
bool Execution::StartOver() {
  if (error_ || !std::exchange(outputs_lost_, false)) return false;
  if (!repeatable_ || setbacks_.in_doubt()) {
    setbacks_.Doubt(plan_.geometry.indices());
    return false;
  }
  report_.notes.emplace_back("the loop started over, as a device that held its outputs was lost");
  return true;
}

}  // namespace clutil::detail
