// PINA, after the policy of that name in Weber's clUtil. docs/pina.md explains it.

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "scheduler/learning_policy.hpp"
#include "scheduler/pina/balancer.hpp"
#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/kept_shares.hpp"
#include "scheduler/pina/probe.hpp"
#include "scheduler/pina/share_times.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/pina/split_choice.hpp"
#include "scheduler/priors.hpp"
#include "scheduler/rounding.hpp"

namespace clutil {
namespace detail {
namespace {

/// Halos are taken to lie within this part of a share, at each end.
constexpr uint64_t kEdgeDivisor = 8;
/// The fewest repeats that show their typical time, of which the first finds all cold.
constexpr size_t kTrialRepeats = 4;

// Such a loop runs again and again, so it is corrected from one run to the next.
bool DataStays(const LoopState& loop) { return loop.resident || loop.recurring; }

bool OneIsUsable(const LoopState& loop) {
  return std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
}

// The next part of a share whose edges run in the middle: their halos then arrive during the first
// half of the interior, and their results leave during the second.
Range NextAroundEdges(const LoopState& loop, Range share, uint64_t grain) {
  const uint64_t edge = RoundUp(share.size() / kEdgeDivisor, grain);
  const uint64_t low = share.begin + edge;
  const uint64_t middle = share.begin + kEdgeDivisor / 2 * edge;
  const uint64_t high = share.begin + (kEdgeDivisor - 1) * edge;
  for (const Range part : {Range{middle, high}, {high, share.end}, {share.begin, low}}) {
    const Range free = FirstOverlap(loop.free, Overlap(part, share));
    if (!free.empty()) return free;
  }
  return FirstOverlap(loop.free, share);
}

// The next part of a share whose edges run first, so that the next loop has their results before
// this one has ended. They are as large as that allows, to fill the device.
Range NextOfEdgesFirst(const LoopState& loop, Range share) {
  const bool low = share.begin > loop.range.begin;
  const bool high = share.end < loop.range.end;
  const uint64_t edge = RoundUp(share.size() / (low && high ? 4 : 2), loop.grain);
  const uint64_t last =
      share.begin + RoundDown(share.size() - std::min(edge, share.size()), loop.grain);
  for (const Range part :
       {low ? Front(share, edge) : Range{}, high ? Range{last, share.end} : Range{}}) {
    if (const Range free = FirstOverlap(loop.free, part); !free.empty()) return free;
  }
  return FirstOverlap(loop.free, share);
}

/// Plans a share for each device from the model, after a `Probe` if that is in doubt. A loop that
/// gains by correction while it runs is left to a `Balancer`, which hands it out chunk by chunk.
class Pina final : public LearningPolicy {
 public:
  void Recall(const Recollection& recollection) override { past_ = recollection; }

  void Start(const LoopState& loop) override {
    model_ = CarryOver(loop, MatchDevices(loop, past_.prior), past_.prior);
    ChangeSizeClass(SizeClass(SaturatedProduct(loop.range.size(), loop.items_per_index)), model_);
    if (past_.step == nullptr && DataStays(loop)) own_step_.Enter(0);
    times_.resize(loop.devices.size());
    started_ = loop.now;
    if (loop.remaining == 0) return;
    StartProbe(loop);
    if (!probe_) Plan(loop);
  }

  Decision Next(const LoopState& loop, size_t device) override {
    if (probe_ && probe_->Over(loop)) EndProbe(loop);
    if (probe_) return {.range = probe_->Next(loop, device)};
    if (!balancer_ && Orphaned(loop)) Plan(loop);
    return balancer_ ? balancer_->Next(loop, device) : NextOfShare(loop, device);
  }

  void Observe(const LoopState& loop, const ChunkRecord& chunk) override {
    if (balancer_) return balancer_->Observe(loop, chunk);
    if (!probe_) return times_[chunk.device].Add(loop, chunk);
    probe_->Observe(loop, chunk);
    if (probe_->Over(loop) || ShowsLongLoop(loop)) EndProbe(loop);
  }

  LoopModel Learned(const LoopState& loop) const override {
    LoopModel learned = model_;
    const Balancer* const balancer = DataStays(loop) && !scattered_ ? nullptr : balancer_.get();
    const auto ran = [&](size_t d) { return balancer ? balancer->Ran(d) : times_[d].indices > 0; };
    std::optional<double> dearer;  // The least change among the devices that ran.
    for (size_t d = 0; d < times_.size(); ++d) {
      DeviceModel& model = learned.devices[d];
      if (balancer) balancer->Store(loop, d, model);
      if (scattered_) {
        model.moving = std::max(model.moving, std::exchange(model.upload, {}));
        model.download = {};
      }
      if (!balancer && ran(d)) times_[d].Update(loop, loop.devices[d], model);
      if (ran(d) && model_.devices[d].measured() && d != retried_)
        dearer = std::min(dearer.value_or(HUGE_VAL), model.kernel / model_.devices[d].kernel);
    }
    for (size_t d = 0; d < times_.size(); ++d) {
      DeviceModel& model = learned.devices[d];
      // Otherwise a device that was left out would seem to have become the fastest.
      if (!ran(d) && !DataStays(loop) && dearer > kOtherData) model.kernel *= *dearer;
      const bool unfinished = retried_ && (d != retried_ || model.doubted);
      if (!loop.devices[d].usable || unfinished) continue;
      const bool held_back = !ran(d) || (balancer && balancer->CutBack(d));
      const bool brief =
          !DataStays(loop) && loop.devices[d].is_cpu && model.measured() && loop.now < kBriefLoop;
      CountTowardsRetry({loop.now, held_back, brief}, model);
    }
    if (as_planned_) LearnSplitCosts(loop, learned);
    learned.settled = Settled(loop, learned);
    return learned;
  }

  // Until shares have beaten the best device, they are only on trial.
  size_t MostRepeats(const LoopState& loop) const override {
    if (balancer_ || DataStays(loop) || !(as_planned_ || retried_)) return 0;
    if (retried_) return kTrialRepeats;
    if (CountBusy(shares_) == 1) return SIZE_MAX;
    const std::vector<ShareCost> costs = CostsOf(loop, model_);
    const Seconds last = model_.sharing.recent.back();
    const bool proven = last > Seconds::zero() &&
                        TimeOf(loop, costs, shares_) + last < costs[BestAlone(costs)].Of(1);
    return proven ? SIZE_MAX : kTrialRepeats;
  }

  std::string WhyUnused(const LoopState& loop, size_t device) const override {
    if (balancer_) return balancer_->WhyUnused(loop, device);
    if (shares_.empty() || !shares_[device].empty() || !loop.devices[device].usable) return {};
    return loop.resident    ? "a share of the arrays would cost more to keep on it than it gains"
           : loop.recurring ? "its share would be too small to gain by"
           : CountBusy(shares_) > 1 ? "the loop is too short to gain from another device"
                                    : "the loop is too short to gain from a second device";
  }

 private:
  bool Due(const LoopState& loop, size_t device) const {
    return loop.devices[device].usable && DueForRetry(model_.devices[device]) && !OneIsUsable(loop);
  }

  // Where data stays, a balancer would scatter it, so devices that are not known are probed. And
  // with other scalars a short loop may have become a long one, which its plan could not correct.
  void StartProbe(const LoopState& loop) {
    const auto is_gpu = [](const DeviceState& device) { return device.usable && !device.is_cpu; };
    const bool doubts = past_.other_scalars && !loop.watched &&
                        (!OneIsUsable(loop) || std::ranges::any_of(loop.devices, is_gpu));
    if (!doubts && !DataStays(loop)) return;
    const std::vector<ShareCost> costs = CostsOf(loop, model_);
    const size_t best = BestAlone(costs);
    doubting_ = doubts && costs[best].able() && costs[best].Of(1) < kLongestChunk;
    std::vector<bool> wanted(loop.devices.size());
    for (size_t d = 0; d < wanted.size(); ++d) {
      const DeviceState& device = loop.devices[d];
      const DeviceModel& model = model_.devices[d];
      const bool stranger = !model.measured() && model.retry_in == Seconds::zero();
      wanted[d] = device.usable && ((DataStays(loop) && (stranger || Due(loop, d))) ||
                                    (doubting_ && (d == best || !device.home.empty())));
    }
    const bool unknown = !costs[best].able();
    if (std::ranges::count(wanted, true) > 0 && !(unknown && ChooseShares(loop, model_)))
      probe_.emplace(loop, wanted);
  }

  const Step& step() const { return past_.step != nullptr ? *past_.step : own_step_; }

  // The other devices then need not wait for the slowest to be timed.
  bool ShowsLongLoop(const LoopState& loop) const {
    if (!loop.resident || doubting_) return false;
    LoopModel so_far = model_;
    for (size_t d = 0; d < loop.devices.size(); ++d) {
      if (probe_->Timed(d) && !so_far.devices[d].measured())
        so_far.devices[d] = {.kernel = probe_->timing(d).kernel,
                             .moving = probe_->timing(d).upload};
    }
    return GainsByScattering(loop, so_far, step());
  }

  void EndProbe(const LoopState& loop) {
    const bool long_loop = ShowsLongLoop(loop);
    const Probe probe = *std::exchange(probe_, std::nullopt);
    bool dearer = false;
    for (size_t d = 0; d < loop.devices.size(); ++d) {
      const DeviceModel& model = model_.devices[d];
      const Probe::Timing& timing = probe.timing(d);
      if (!doubting_ || !model.measured() || timing.total == Seconds::zero()) continue;
      const double items = std::max(timing.total / timing.kernel, model.most_width);
      dearer |= timing.total > kOtherData * model.kernel * items + kLaunchTime;
    }
    for (size_t d = 0; d < loop.devices.size(); ++d) {
      DeviceModel& model = model_.devices[d];
      const Probe::Timing& timing = probe.timing(d);
      const bool timed = DataStays(loop) && timing.total > Seconds::zero();
      if (!dearer && !(timed && (!model.measured() || DueForRetry(model)))) continue;
      model = {.name = model.name,
               .kernel = timed ? timing.kernel : Seconds{},
               .moving = timing.upload > Seconds::zero() ? timing.upload : model.moving};
    }
    if (dearer && DataStays(loop)) return ProbeStrangers(loop);
    // Those that it did not reach have had their chance.
    for (size_t d = 0; d < loop.devices.size() && DataStays(loop); ++d) {
      if (loop.devices[d].usable && model_.devices[d].retry_in <= Seconds::zero())
        CountTowardsRetry({loop.now}, model_.devices[d]);
    }
    long_loop ? Scatter(loop) : Plan(loop);
    for (const ChunkRecord& chunk : probe.chunks()) {
      if (scattered_) balancer_->Observe(loop, chunk);
    }
  }

  void ProbeStrangers(const LoopState& loop) {
    past_.other_scalars = false;
    StartProbe(loop);
    if (!probe_ || probe_->Over(loop)) {
      probe_.reset();
      Plan(loop);
    }
  }

  void Scatter(const LoopState& loop) {
    std::vector<const DeviceModel*> believed(loop.devices.size());
    for (size_t d = 0; d < believed.size(); ++d) believed[d] = &model_.devices[d];
    balancer_ = std::make_shared<Balancer>(loop, believed);
    scattered_ = true;
  }

  void Plan(const LoopState& loop) {
    if (loop.resident && shares_.empty() && GainsByScattering(loop, model_, step()))
      return Scatter(loop);
    as_planned_ = shares_.empty() && loop.remaining == loop.range.size();
    std::vector<const DeviceModel*> believed(loop.devices.size(), &BlankModel());
    std::optional<Shares> shares;
    if (DataStays(loop)) {
      shares_ = SharesToKeep(loop, model_, past_.step != nullptr ? *past_.step : own_step_);
      if (!Orphaned(loop)) return;
      shares = ChooseShares(loop, model_);
    } else {
      std::optional<size_t> due;
      for (size_t d = 0; d < believed.size(); ++d) {
        if (Due(loop, d)) due = due.value_or(d);
        if (!Due(loop, d)) believed[d] = &model_.devices[d];
      }
      shares = due ? RetryShares(loop, model_, *due) : ChooseShares(loop, model_);
      retried_ = shares ? due : std::nullopt;
      as_planned_ &= !due;
    }
    if (shares) shares_ = std::move(*shares);
    if (!shares) balancer_ = std::make_shared<Balancer>(loop, believed);
  }

  // Whether free work is nobody's, as after a device was lost.
  bool Orphaned(const LoopState& loop) const {
    uint64_t owned = 0;
    for (size_t d = 0; d < shares_.size(); ++d) {
      if (loop.devices[d].usable) owned += Count(Intersection(shares_[d], loop.free));
    }
    return owned < loop.remaining;
  }

  // A share is cut only so that its halos are hidden, and so that a GPU's launches, or those that
  // others wait for, stay short.
  Decision NextOfShare(const LoopState& loop, size_t device) const {
    const RangeSet own = Intersection(shares_[device], loop.free);
    if (own.empty()) return {};
    const DeviceState& state = loop.devices[device];
    const DeviceModel& model = model_.devices[device];
    const auto items = [&](Range range) { return Items(loop, range.size()); };
    const Range share = shares_[device].front();
    const bool has_edges = shares_[device].size() == 1 && model.halo > Seconds::zero();
    const bool hides_halos =
        has_edges && state.max_queued > 1 &&
        model.halo > std::max(kLaunchTime, kNoise * model.kernel * items(share)) &&
        items(share) >= kEdgeDivisor * NominalWidth(state);
    Range chunk = has_edges && past_.ahead ? NextOfEdgesFirst(loop, share)
                  : hides_halos            ? NextAroundEdges(loop, share, loop.grain)
                                           : own.front();
    const double parts = std::min(
        std::ceil(model.kernel * items(chunk) / std::min(kLongestChunk, loop.longest_chunk)),
        std::floor(items(chunk) / (kWidthsToMeasure * NominalWidth(state))));
    if (parts > 1 && (!state.is_cpu || loop.watched || loop.longest_chunk != Seconds::max()))
      chunk = Front(chunk, RoundUp(chunk.size() / static_cast<uint64_t>(parts) + 1, state.grain));
    return {.range = chunk, .predicted = model.kernel * std::max(items(chunk), model.width)};
  }

  bool Settled(const LoopState& loop, const LoopModel& learned) const {
    if (!loop.resident || !as_planned_ || balancer_ || learned.regret > Seconds::zero())
      return false;
    for (size_t d = 0; d < times_.size(); ++d) {
      const DeviceModel& model = learned.devices[d];
      const bool unsure =
          times_[d].indices > 0 && (model.doubted || !model_.devices[d].width_settled);
      if (unsure || times_[d].at_home < times_[d].indices || DueForRetry(model)) return false;
    }
    return true;
  }

  // Kept shares may be uneven on purpose, and a run that moved their data says nothing.
  void LearnSplitCosts(const LoopState& loop, LoopModel& learned) const {
    const Seconds time = loop.now - started_;
    const bool shared = !balancer_ && CountBusy(shares_) > 1;
    const auto stayed = [](const ShareTimes& times) { return times.at_home == times.indices; };
    if (shared && !DataStays(loop)) {
      learned.sharing.Add(time - TimeInShares(loop, learned));
    } else if (shared && loop.resident && std::ranges::all_of(times_, stayed)) {
      learned.sharing.Add(time - TimeOf(loop, CostsOf(loop, learned), shares_));
    } else if (!shared) {
      CountTowardsRetry(loop.now, learned.sharing);
    }
    if (!balancer_) return CountTowardsRetry(loop.now, learned.balancing);
    if (past_.prior != nullptr && !loop.watched && loop.longest_chunk == Seconds::max())
      learned.balancing.Add(time - TimeInChunks(loop, learned));
  }

  Recollection past_;
  Seconds started_{};
  LoopModel model_;
  Step own_step_;  // for a loop that is in none
  std::optional<Probe> probe_;
  bool doubting_ = false;  // that the model holds for these scalars
  Shares shares_;
  std::vector<ShareTimes> times_;
  std::optional<size_t> retried_;       // the device that the shares are to measure
  bool scattered_ = false;              // though its data stays, as it is long
  bool as_planned_ = false;             // no probe, retry or failure has disturbed the loop
  std::shared_ptr<Balancer> balancer_;  // never shared: a policy is copied only before it starts
};

}  // namespace
}  // namespace detail

AnyPolicy PinaPolicy() { return {detail::Pina(), "pina"}; }

}  // namespace clutil
