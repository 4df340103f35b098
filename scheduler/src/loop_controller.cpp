#include "scheduler/loop_controller.hpp"

#include <fmt/core.h>

#include <utility>

namespace clutil::detail {

LoopController::LoopController(LoopState loop, std::unique_ptr<Policy> policy, LoopRules rules,
                               LoopDriver& driver)
    : rules_(std::move(rules)),
      driver_(driver),
      scheduler_(std::move(loop), std::move(policy), rules_.past, rules_.admission),
      tracker_(scheduler_, rules_.patience),
      devices_(scheduler_.loop().devices.size()),
      last_resorts_(rules_.last_resorts),
      stall_noted_(tracker_.lanes()) {
  if (rules_.work_arrives) scheduler_.StartEmpty();
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (!scheduler_.loop().devices[i].usable) {
      if (driver_.MayRejoin(i)) SetStatus(i, Status::kStraggler);
    } else if (i < rules_.reserves.size() && rules_.reserves[i]) {
      SetStatus(i, Status::kReserve, "the work was placed on other devices");
    } else {
      SetStatus(i, Status::kWorking);
    }
  }
  if (Count(Status::kWorking) == 0) CallUpReserves();
  stopping_ = Count(Status::kDropped) == devices_.size();
  confined_ = !rules_.why_one_device.empty();
  if (confined_ && dispatching()) ConfineTo(scheduler_.FastestDevice(), rules_.why_one_device);
}

size_t LoopController::Count(Status status) const {
  return static_cast<size_t>(std::ranges::count(devices_, status, &Device::status));
}

size_t LoopController::able_devices() const {
  return devices_.size() - Count(Status::kStraggler) - Count(Status::kDropped);
}

bool LoopController::short_handed() const {
  return !halted() && Count(Status::kStraggler) > 0 && (all_silent_ || able_devices() == 0);
}

bool LoopController::alone() const {
  return Count(Status::kDropped) + 1 == devices_.size() &&
         std::ranges::count(last_resorts_, true) == 0;
}

void LoopController::SetStatus(size_t device, Status status, std::string why) {
  devices_[device].status = status;
  devices_[device].why = std::move(why);
  scheduler_.SetUsable(device, status == Status::kWorking);
}

void LoopController::CallUp(size_t device) {
  confined_ ? SetStatus(device, Status::kExcluded, "the loop is confined to another device")
            : SetStatus(device, Status::kWorking);
}

void LoopController::CallUpReserves() {
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (devices_[i].status == Status::kReserve) SetStatus(i, Status::kWorking);
  }
}

void LoopController::CallUpLastResorts() {
  const std::vector<bool> called = std::exchange(last_resorts_, {});
  for (size_t i = 0; i < called.size(); ++i) {
    if (called[i]) CallUp(i);
  }
}

// After a device has left or come back.
void LoopController::Regroup() {
  CallUpReserves();
  if (able_devices() == 0) CallUpLastResorts();
  stopping_ |= outputs_lost_ || Count(Status::kDropped) == devices_.size();
  if (confined_ && !stopping_ && able_devices() > 0 && Count(Status::kWorking) == 0)
    ConfineToFastest();
}

void LoopController::ConfineTo(size_t device, const std::string& reason) {
  confined_ = true;
  if (!alone()) scheduler_.ProbeFirst();
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (i != device && able(i)) SetStatus(i, Status::kExcluded, reason);
  }
}

void LoopController::ConfineToFastest() {
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (able(i)) SetStatus(i, Status::kWorking);
  }
  ConfineTo(scheduler_.FastestDevice(), rules_.why_one_device);
}

void LoopController::Dispatch(Seconds now) {
  for (bool refused = true; refused && dispatching();) {
    refused = false;
    for (const Order& order : tracker_.Assign(now)) refused |= !driver_.Run(order);
  }
  if (rules_.admission != nullptr) rules_.admission->EndRound();
}

bool LoopController::Claim(size_t lane, Range indices, Seconds now) {
  // A backup can always be given up, so one of the two is.
  if (const std::optional<size_t> rival = tracker_.rival(lane)) {
    const char* const reason = "it stopped answering, and another device ran its chunk";
    if (!GiveUp(*rival, reason)) GiveUp(lane, reason);
  }
  if (tracker_.written_off(lane)) return false;
  tracker_.Claim(lane, indices, now);
  const size_t device = tracker_.DeviceOf(lane);
  devices_[device].has_results = true;
  if (!able(device) && driver_.AtRiskOn(device).outputs) outputs_lost_ = stopping_ = true;
  indices_done_ += indices.size();
  return true;
}

void LoopController::Release(size_t lane, const ChunkRecord& chunk) const {
  if (rules_.admission != nullptr && !tracker_.IsBackup(lane)) rules_.admission->Release(chunk);
}

void LoopController::Finish(size_t lane, const ChunkRecord& chunk) {
  if (tracker_.written_off(lane)) return;
  Release(lane, chunk);
  tracker_.Finish(lane, chunk);
}

void LoopController::PutBack(size_t lane, const ChunkRecord& chunk,
                             const std::optional<ChunkFault>& fault) {
  if (tracker_.written_off(lane)) return;
  Release(lane, chunk);
  tracker_.PutBack(lane, chunk.range);
  const bool backup = tracker_.IsBackup(lane);
  if (!backup && (fault || paused_) && chunk.range == loop().range &&
      driver_.AtRiskOn(lane).outputs)
    ConfineTo(lane, "another device had already taken the outputs as its own");
  if (!fault) return;
  for (const Range indices : fault->uncertain) Doubt(indices);
  if (backup) return tracker_.Close(lane);
  outputs_lost_ |= fault->ruined;
  if (!fault->why_dropped.empty()) Drop(lane, fault->why_dropped);
}

void LoopController::Redo(Range indices) {
  scheduler_.Free(indices);
  indices_done_ -= indices.size();
}

void LoopController::Doubt(Range indices) {
  Insert(uncertain_, indices);
  stopping_ = true;
}

void LoopController::Lose(size_t device, std::string reason) {
  tracker_.WriteOff(device);
  Drop(device, std::move(reason));
}

// That the straggler was only slow suggests that the others are too, so they get as long again as
// the loop has taken. Otherwise two devices could take a long chunk from each other for ever.
void LoopController::Rejoin(size_t device, Seconds now) {
  excused_until_ = 2 * now;
  all_silent_ = stall_noted_[device] = false;
  tracker_.Reopen(device);
  CallUp(device);
  Regroup();
}

void LoopController::Drop(size_t device, std::string reason) {
  tracker_.Close(device);
  if (able(device)) {
    const bool straggler = tracker_.written_off(device) && driver_.MayRejoin(device);
    SetStatus(device, straggler ? Status::kStraggler : Status::kDropped, std::move(reason));
  }
  const bool holds_results = confined_ || devices_[device].has_results;
  outputs_lost_ |= holds_results && driver_.AtRiskOn(device).outputs;
  Regroup();
}

void LoopController::Watch(Seconds now, Seconds longest_silence) {
  const Seconds deadline = rules_.deadline;
  watch_time_ =
      std::min(now + WatchInterval(rules_.patience), now < deadline ? deadline : Seconds::max());
  stopping_ |= now >= deadline;
  all_silent_ = AllAreSilent(now);
  if (all_silent_) CallUpLastResorts();
  for (size_t lane = 0; lane < tracker_.lanes(); ++lane) {
    if (!tracker_.busy(lane)) continue;
    if (driver_.DataOverdue()) tracker_.Excuse(lane, now);
    // A chunk that is about to end is a smaller loss than the only copy of some data.
    const DataAtRisk at_risk = driver_.AtRiskOn(tracker_.DeviceOf(lane));
    const bool grace = at_risk.irreplaceable || at_risk.replayable;
    const bool overdue =
        now - deadline >= (grace ? std::min(rules_.patience, kDefaultPatience) : Seconds{});
    if (overdue && GiveUp(lane, "it was still working at the deadline")) continue;
    if (const auto stall = tracker_.FindStall(lane, now)) HandleStall(*stall, now, longest_silence);
  }
}

bool LoopController::AllAreSilent(Seconds now) const {
  const auto silent = [&](size_t lane) {
    const std::optional<Stall> stall = tracker_.FindStall(lane, now);
    return stall && IsAlarming(*stall);
  };
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (able(device) && !silent(device) && !silent(tracker_.BackupOf(device))) return false;
  }
  return true;
}

void LoopController::HandleStall(const Stall& stall, Seconds now, Seconds longest_silence) {
  CallUpReserves();
  const size_t device = tracker_.DeviceOf(stall.lane);
  const DataAtRisk at_risk = driver_.AtRiskOn(device);
  const auto note = [&](std::string_view response) {
    if (stall_noted_[stall.lane]) return;
    stall_noted_[stall.lane] = true;
    driver_.NoteStall(device, stall.indices,
                      fmt::format("silent for {:.2f} s, so {}", stall.waited.count(), response));
  };
  const bool alarming = IsAlarming(stall);
  const bool excused = (now < excused_until_ && stall.waited <= longest_silence) ||
                       (scheduler_.repeatable_split() && !alarming);
  if (at_risk.irreplaceable || driver_.Exposed(stall.lane)) {
    if (alarming) note("it is waited for: it works on data that no other device may touch");
  } else if (excused && !stopping_) {
    return;
  } else if (ShouldGiveUp(stall, at_risk, now) ||
             (!stall.spare && stall.waited > longest_silence)) {
    if (GiveUp(stall.lane, "it stopped answering")) note("it is given up");
  } else if (stall.spare && !at_risk.outputs && !at_risk.replayable && !paused_) {
    note(fmt::format("{} runs them too", loop().devices[*stall.spare].name));
    driver_.Run(tracker_.BackUp(stall, now));
  }
}

bool LoopController::AnotherIsIdle(size_t device) const {
  for (size_t other = 0; other < devices_.size(); ++other) {
    if (other != device && able(other) && !tracker_.busy(other)) return true;
  }
  return false;
}

// Starting over wastes the loop so far, so the wait must first have cost as much.
bool LoopController::ShouldGiveUp(const Stall& stall, const DataAtRisk& at_risk,
                                  Seconds now) const {
  if (stopping_) return true;
  const bool alarming = IsAlarming(stall);
  if (alarming && stall.replaceable && !stall.spare && !at_risk.outputs) return true;
  if (tracker_.IsBackup(stall.lane)) return stall.spare || paused_;
  if (!AnotherIsIdle(stall.lane)) return false;  // which may be the one that hangs
  if (at_risk.outputs) return 2 * stall.waited > now;
  if (paused_) return true;
  return at_risk.replayable && alarming;
}

bool LoopController::GiveUp(size_t lane, const char* reason) {
  if (!driver_.GiveUp(lane)) return false;
  tracker_.WriteOff(lane);
  if (tracker_.IsBackup(lane)) return true;
  if (rules_.admission != nullptr) rules_.admission->ReleaseAll(lane);
  if (driver_.AtRiskOn(lane).irreplaceable) {
    for (const Range indices : tracker_.unclaimed_when_written_off(lane)) Doubt(indices);
  }
  paused_ |= driver_.AtRiskOn(lane).replayable;
  Drop(lane, reason);
  return true;
}

}  // namespace clutil::detail
