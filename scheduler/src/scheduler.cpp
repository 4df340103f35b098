#include "scheduler/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "scheduler/fixed_rules.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/pina/split_choice.hpp"
#include "scheduler/priors.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"
#include "scheduler/split.hpp"

namespace clutil::detail {

Scheduler::Scheduler(LoopState loop, std::unique_ptr<Policy> policy, const Recollection& past,
                     AdmissionControl* admission)
    : loop_(std::move(loop)),
      policy_(std::move(policy)),
      learner_(dynamic_cast<LearningPolicy*>(policy_.get())),
      prior_(past.prior),
      admission_(admission) {
  loop_.remaining = loop_.range.size();
  loop_.free.assign(loop_.range.empty() ? 0 : 1, loop_.range);
  if (learner_ != nullptr) learner_->Recall(past);
}

void Scheduler::StartEmpty() {
  loop_.free.clear();
  loop_.remaining = 0;
}

std::vector<ChunkRecord> Scheduler::Assign(Seconds now) {
  if (!started_ && loop_.remaining == 0 && !loop_.range.empty()) return {};
  loop_.now = std::max(loop_.now, now);
  if (admission_ != nullptr) loop_.longest_chunk = admission_->LongestChunk();
  if (!started_) policy_->Start(loop_);
  started_ = true;

  std::vector<ChunkRecord> chunks;
  for (bool taken = true; taken;) {
    taken = barred_ = false;
    wake_time_ = Seconds::max();  // Only the last round's refusals still stand.
    for (size_t device = 0; device < loop_.devices.size(); ++device) taken |= Offer(device, chunks);
  }
  CheckProgress();
  return chunks;
}

bool HasRepeatableSplit(const Policy& policy) {
  return dynamic_cast<const RepeatableSplit*>(&policy) != nullptr;
}

bool Scheduler::Offer(size_t device, std::vector<ChunkRecord>& chunks) {
  DeviceState& state = loop_.devices[device];
  if (loop_.remaining == 0 || !state.usable || state.queued.size() >= state.max_queued) {
    return false;
  }
  if (admission_ != nullptr && !admission_->Ask(device)) {
    barred_ = true;
    return false;
  }
  Decision decision = policy_->Next(loop_, device);
  if (decision.range.empty()) {
    if (admission_ != nullptr) admission_->Use(device, nullptr);
    wake_time_ = std::min(wake_time_, decision.ask_again);
    return false;
  }
  if (std::exchange(probing_, false) && decision.predicted == Seconds::zero()) {
    const uint64_t filling = static_cast<uint64_t>(NominalWidth(state)) / loop_.items_per_index;
    decision.range = Front(decision.range, std::max(RoundDown(filling, loop_.grain), loop_.grain));
  }
  const bool divided = state.divisible && decision.compute_units < state.compute_units;
  const ChunkRecord chunk{.device = device,
                          .range = Legalise(decision.range),
                          .compute_units = divided ? decision.compute_units : 0,
                          .predicted = decision.predicted,
                          .assigned = loop_.now};
  Remove(loop_.free, chunk.range);
  loop_.remaining -= chunk.range.size();
  state.queued.push_back(chunk);
  chunks.push_back(chunk);
  if (admission_ != nullptr) admission_->Use(device, &chunk);
  return true;
}

Range Scheduler::Legalise(Range wanted) const {
  const auto region = std::ranges::upper_bound(loop_.free, wanted.begin, {}, &Range::end);
  if (region == loop_.free.end() || wanted.begin < region->begin) {
    throw PolicyError(
        fmt::format("the policy chose indices [{}, {}), but index {} is not free; begin each chunk "
                    "in one of LoopState::free",
                    wanted.begin, wanted.end, wanted.begin));
  }
  return WidenToGrain(loop_, Overlap(wanted, *region));
}

void Scheduler::CheckProgress() const {
  const auto busy = [](const DeviceState& device) { return !device.queued.empty(); };
  if (loop_.remaining == 0 || barred_ || std::ranges::any_of(loop_.devices, busy)) return;
  if (std::ranges::none_of(loop_.devices, &DeviceState::usable)) {
    throw PolicyError(fmt::format("no device is left to run {} indices", loop_.remaining));
  }
  if (wake_time_ == Seconds::max()) {
    throw PolicyError(
        fmt::format("the policy refused every device with {} indices left and none running; give "
                    "an idle device a chunk, or set Decision::ask_again",
                    loop_.remaining));
  }
}

void Scheduler::Withdraw(const ChunkRecord& chunk) {
  std::vector<ChunkRecord>& queued = loop_.devices.at(chunk.device).queued;
  const auto found = std::ranges::find(queued, chunk.range, &ChunkRecord::range);
  if (found == queued.end()) throw std::logic_error("a chunk came back that was not queued");
  queued.erase(found);
}

void Scheduler::Finish(const ChunkRecord& chunk) {
  Withdraw(chunk);
  loop_.now = std::max(loop_.now, chunk.finished);
  policy_->Observe(loop_, chunk);
}

void Scheduler::PutBack(const ChunkRecord& chunk) {
  const Range range = chunk.range;  // `chunk` may be the queued record itself.
  Withdraw(chunk);
  Free(range);
}

void Scheduler::Free(Range indices) {
  Insert(loop_.free, indices);
  loop_.remaining += indices.size();
}

size_t Scheduler::FastestDevice() const { return FastestAlone(loop_, MatchDevices(loop_, prior_)); }

bool Scheduler::done() const {
  const auto idle = [](const DeviceState& device) { return device.queued.empty(); };
  return loop_.remaining == 0 && std::ranges::all_of(loop_.devices, idle);
}

std::string Scheduler::WhyUnused(size_t device) const {
  return learner_ != nullptr && started_ ? learner_->WhyUnused(loop_, device) : std::string();
}

std::optional<LoopModel> Scheduler::Learned() const {
  if (learner_ == nullptr || !started_) return std::nullopt;
  return learner_->Learned(loop_);
}

std::optional<LoopModel> Relearn(LoopState loop, std::unique_ptr<Policy> policy,
                                 const LoopModel* prior, std::span<const ChunkRecord> timed,
                                 Seconds time) {
  Scheduler scheduler(std::move(loop), std::move(policy), {prior});
  const auto same = [](const ChunkRecord& a, const ChunkRecord& b) {
    return a.device == b.device && a.range == b.range;
  };
  if (!std::ranges::is_permutation(scheduler.Assign({}), timed, same)) return std::nullopt;
  for (const ChunkRecord& chunk : timed) scheduler.Finish(chunk);
  scheduler.Assign(time);
  return scheduler.Learned();
}

}  // namespace clutil::detail
