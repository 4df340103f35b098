#include "scheduler/src/pina/resident.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scheduler/src/pina/memory.hpp"
#include "scheduler/src/pina/sizing.hpp"
#include "scheduler/src/pina/streaming.hpp"
#include "scheduler/src/regions.hpp"

namespace clutil::detail {
namespace {

/// Unknown devices are measured on this fraction of the loop. The fastest then takes it over, so it
/// is also the most data that measuring makes move twice.
constexpr uint64_t kSampleDivisor = 8;
/// But on at least this many launches that fill each device, as its rate shows no sooner.
constexpr double kSampleWidths = 4;
/// A gain below this share of the loop's time is within the noise of measuring it.
constexpr double kDeadBand = 0.03;
/// The weight of one run in a settled estimate, which halves the noise.
constexpr double kSmoothing = 0.35;
/// A run that differs by more than this factor is a change if the next does too, and else noise.
constexpr double kJump = 1.25;
/// Latency is mostly the host's, whose delays are long and rare. One counts as at most this.
constexpr Seconds kLatencyStep{0.2e-3};
/// A run in which more than this share of a device's data arrived says what moving costs.
constexpr double kMostlyMoved = 0.5;

Range FirstCommon(std::span<const Range> these, std::span<const Range> those) {
  for (const Range a : these) {
    for (const Range b : those) {
      if (!Overlap(a, b).empty()) return Overlap(a, b);
    }
  }
  return {};
}

}  // namespace

void ResidentPina::Start(const LoopState& loop) {
  model_ = CarryOver(loop, MatchDevices(loop, prior_), prior_);
  if (prior_ != nullptr) model_.regret = prior_->regret;
  tallies_.resize(loop.devices.size());
  NeedsSample(loop) ? StartSample(loop) : Divide(loop);
}

bool ResidentPina::NeedsSample(const LoopState& loop) const {
  bool any_measured = false;
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    const DeviceModel& model = model_.devices[d];
    if (!loop.devices[d].usable) continue;
    const bool never_met = !model.measured() && model.retry_in == Seconds::zero();
    if (never_met || DueForRetry(model)) return true;
    any_measured |= model.measured();
  }
  return !any_measured;
}

void ResidentPina::StartSample(const LoopState& loop) {
  double widths = 0;
  for (const DeviceState& device : loop.devices) widths += device.usable ? NominalWidth(device) : 0;
  const auto filling =
      static_cast<uint64_t>(kSampleWidths * widths / static_cast<double>(loop.items_per_index));
  const uint64_t size = std::max({loop.range.size() / kSampleDivisor, filling, uint64_t{1}});
  const uint64_t begin = loop.free.empty() ? loop.range.begin : loop.free.front().begin;
  sample_ = Overlap({begin, begin + RoundUp(size, loop.grain)},
                    loop.free.empty() ? Range{} : loop.free.front());
  sampled_ = 0;
  sampler_ = MakeStreamingPina();
  sampler_->Start(Sampled(loop));
}

// The sample as a loop of its own.
LoopState ResidentPina::Sampled(const LoopState& loop) const {
  LoopState part = loop;
  part.range = sample_;
  for (Range& region : part.free) region = Overlap(region, sample_);
  std::erase_if(part.free, [](Range region) { return region.empty(); });
  part.remaining = Common(part.free, {&sample_, 1});
  for (DeviceState& device : part.devices) {
    std::erase_if(device.queued,
                  [&](const ChunkRecord& chunk) { return Overlap(chunk.range, sample_).empty(); });
  }
  return part;
}

void ResidentPina::EndSample(const LoopState& loop) {
  const LoopModel found = std::exchange(sampler_, nullptr)->Learned(Sampled(loop));
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    DeviceModel& model = model_.devices[d];
    const DeviceModel& sampled = found.devices[d];
    if (!sampled.measured() || (model.measured() && !DueForRetry(model))) continue;
    model = {.name = model.name, .kernel = sampled.kernel, .moving = sampled.upload};
  }
  Divide(loop);
}

void ResidentPina::Divide(const LoopState& loop) {
  Shares balanced = BalancedShares(loop, model_.devices);
  Shares homes = HomeShares(loop, model_.devices);
  if (!homes.empty()) {
    // A broken share is never noise, and each break has halos to move.
    const bool broken =
        std::ranges::any_of(homes, [](const auto& home) { return home.size() > 1; });
    const Seconds best = SettledTime(loop, model_.devices, balanced);
    const Seconds loss = SettledTime(loop, model_.devices, homes) - best;
    const bool matters = broken || loss > kDeadBand * best;
    model_.regret = matters ? model_.regret + std::max(loss, kDeadBand * best) : Seconds::zero();
    if (!matters || model_.regret < MovingTime(loop, model_.devices, balanced)) {
      shares_ = std::move(homes);
      return;
    }
  }
  model_.regret = {};
  shares_ = std::move(balanced);
}

// Whether free work is nobody's, as after a device was lost.
bool ResidentPina::Orphaned(const LoopState& loop) const {
  uint64_t claimed = 0;
  for (size_t d = 0; d < shares_.size(); ++d) {
    if (loop.devices[d].usable) claimed += Common(shares_[d], loop.free);
  }
  return claimed < loop.remaining;
}

Decision ResidentPina::Next(const LoopState& loop, size_t device) {
  if (!sampler_ && Orphaned(loop)) Divide(loop);
  if (!sampler_ && Orphaned(loop)) StartSample(loop);
  if (sampler_) {
    const LoopState part = Sampled(loop);
    if (part.free.empty()) return {};
    Decision decision = sampler_->Next(part, device);
    decision.range = Overlap(decision.range, sample_);
    return decision;
  }
  Range range = FirstCommon(shares_[device], loop.free);
  range.end = range.begin + ChunkSize(loop, device, range.size());
  const auto items = static_cast<double>(range.size() * loop.items_per_index);
  return {.range = range, .predicted = model_.devices[device].kernel * items};
}

uint64_t ResidentPina::ChunkSize(const LoopState& loop, size_t device, uint64_t left) const {
  const DeviceState& state = loop.devices[device];
  if (state.is_cpu && !loop.watched && loop.longest_chunk == Seconds::max()) return left;
  const Seconds longest = std::min(kLongestChunk, loop.longest_chunk);
  const double items = static_cast<double>(left) * static_cast<double>(loop.items_per_index);
  const double chunks = std::min(std::ceil(model_.devices[device].kernel * items / longest),
                                 std::floor(items / (kSampleWidths * NominalWidth(state))));
  if (chunks <= 1) return left;
  return std::min(left, (left / static_cast<uint64_t>(chunks) / state.grain + 1) * state.grain);
}

void ResidentPina::Observe(const LoopState& loop, const ChunkRecord& chunk) {
  if (sampler_ && !Overlap(chunk.range, sample_).empty()) {
    sampler_->Observe(Sampled(loop), chunk);
    sampled_ += chunk.range.size();
    if (sampled_ == sample_.size()) EndSample(loop);
    return;
  }
  Tally& tally = tallies_[chunk.device];
  tally.indices += chunk.range.size();
  tally.at_home += Common({&chunk.range, 1}, loop.devices[chunk.device].home);
  tally.kernel += chunk.kernel.busy;
  tally.upload += chunk.upload.busy;
  tally.download += chunk.download.busy;
  tally.assigned = std::min(tally.assigned, chunk.assigned);
  tally.finished = chunk.finished;
}

// A share's mean cost stands for its edges too. Where that is wrong, the next run corrects it.
void ResidentPina::Learn(const LoopState& loop, const Tally& tally, DeviceModel& model) {
  const auto items = static_cast<double>(tally.indices * loop.items_per_index);
  const Seconds kernel = std::max(tally.kernel, kTimerResolution) / items;
  const bool jump = kernel > kJump * model.kernel || model.kernel > kJump * kernel;
  const bool believed = !model.width_settled || (jump && model.doubted);
  model.doubted = jump && !believed;
  model.width_settled = true;
  if (model.doubted) return;
  model.kernel += (believed ? 1 : kSmoothing) * (kernel - model.kernel);

  const auto arrived = static_cast<double>((tally.indices - tally.at_home) * loop.items_per_index);
  if (arrived > kMostlyMoved * items) model.moving = tally.upload / arrived;
  if (loop.recurring) {
    // Neighbouring batches hide its latency, and keep its three engines busy at once.
    const Seconds link = std::max(tally.upload, tally.download) / items;
    model.upload +=
        (believed ? 1 : kSmoothing) * (std::max(link - kernel, Seconds{}) - model.upload);
    return;
  }
  if (arrived > 0) return;
  const Seconds overhead = std::max(tally.finished - tally.assigned - tally.kernel, Seconds{});
  const Seconds streaming = std::min(overhead, tally.upload + tally.download);
  model.upload += kSmoothing * (streaming / items - model.upload);
  model.latency += kSmoothing * std::min(overhead - streaming - model.latency, kLatencyStep);
}

LoopModel ResidentPina::Learned(const LoopState& loop) const {
  LoopModel learned = model_;
  for (size_t d = 0; d < tallies_.size(); ++d) {
    if (tallies_[d].indices > 0) Learn(loop, tallies_[d], learned.devices[d]);
    if (!loop.devices[d].usable) continue;
    CountTowardsRetry(loop.now, tallies_[d].indices == 0, learned.devices[d]);
  }
  return learned;
}

std::string ResidentPina::WhyUnused(const LoopState& loop, size_t device) const {
  if (shares_.empty() || !shares_[device].empty() || !loop.devices[device].usable) return {};
  if (!loop.resident) return "its share would be too small to gain by";
  return "a share of the arrays would cost more to keep on it than it gains";
}

}  // namespace clutil::detail
