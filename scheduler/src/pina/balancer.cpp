#include "scheduler/pina/balancer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/sizing.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"
#include "scheduler/split.hpp"

namespace clutil::detail {
namespace {

/// A chunk is handed out this long before it is needed, which covers a host thread that is late,
constexpr Seconds kLead{0.015};
/// but by no more than this share of the time left, as early commitment is what unbalances the end.
constexpr double kLeadShare = 0.2;
/// With no surprises, the plan is renewed once each device has finished this many chunks.
constexpr double kChunksPerPlan = 3.0;
/// A prediction out by this much, as a logarithm, renews the plan at once.
constexpr double kReplanError = 0.5;
/// From this `Plan::discord` on, the devices are more unlike than a change of speed makes them
/// seem.
constexpr float kDiscordant = 0.5F;
/// A device may pause after a chunk of this length, at the price of a tenth of it.
constexpr Seconds kWorthAPause = 10 * kReactionTime;
/// The less a device adds, the less it may put at risk: one with this share of the machine's speed
/// may use half of the time left.
constexpr double kMarginalPrice = 0.01;

/// The share of the time left that a device may use.
double Caution(double price) { return (1 + kMarginalPrice) * price / (price + kMarginalPrice); }

bool Alone(const LoopState& loop) {
  return std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
}

bool AllIdle(const LoopState& loop) {
  return std::ranges::all_of(loop.devices,
                             [](const DeviceState& device) { return device.queued.empty(); });
}

}  // namespace

Balancer::Balancer(const LoopState& loop, std::span<const DeviceModel* const> priors)
    : grid_(loop),
      schedules_(priors.size()),
      availability_(priors.size()),
      plan_(priors.size()),
      cores_(priors) {
  estimators_.reserve(priors.size());
  for (const DeviceModel* prior : priors) estimators_.emplace_back(loop, *prior);
}

Decision Balancer::Next(const LoopState& loop, size_t device) {
  const SpeedEstimator& estimator = estimators_[device];
  if (!estimator.measured()) {
    return loop.devices[device].queued.empty() ? HandOut(loop, device, FirstChunk(loop, device))
                                               : Decision{};
  }
  // Most questions are answered with "not yet", which must not cost a look at every device.
  if (Stale(loop, device)) Renew(loop);
  if (estimator.idled()) return {};
  const Seconds due = Due(loop, device);
  if (loop.now < due) return {.ask_again = due};
  for (size_t other = 0; other < estimators_.size(); ++other) {
    if (Stale(loop, other)) Renew(loop);
  }
  return estimator.idled() ? Decision{} : Choose(loop, device);
}

// Work is committed as late as still keeps the device busy.
Seconds Balancer::Due(const LoopState& loop, size_t device) const {
  const DeviceState& state = loop.devices[device];
  const SpeedEstimator& estimator = estimators_[device];
  const DeviceSchedule& schedule = schedules_[device];
  // A device rests only while another works, so the one that `Refuse` finds soonest is awake.
  if (state.queued.empty()) return AllIdle(loop) ? loop.now : schedule.resting_until;
  const Seconds overlap = schedule.backlog.overlap();
  // A chunk that tries a size or a place has nothing behind it, unless the link would go idle.
  const bool trying =
      schedule.scouting || (!estimator.width().settled() && OnTrial(state, estimator));
  if (trying && overlap < kLead) return Seconds::max();
  const Seconds lead = std::clamp(kLeadShare * (finish_ - loop.now), kReactionTime, kLead);
  return std::max(schedule.backlog.End(loop.now) - overlap - estimator.latency() - lead,
                  schedule.resting_until);
}

// Devices start evenly spaced, which gives each room to find its width and is a first look ahead.
Range Balancer::FirstChunk(const LoopState& loop, size_t device) const {
  const auto devices = std::span(loop.devices);
  const auto rank = std::ranges::count_if(devices.first(device), &DeviceState::usable);
  const auto count = std::ranges::count_if(devices, &DeviceState::usable);
  const uint64_t start =
      grid_.Edge(kCells * static_cast<size_t>(rank) / static_cast<size_t>(count));
  const auto region = std::ranges::upper_bound(loop.free, start, {}, &Range::end);
  return Front(
      region == loop.free.end() ? loop.free.front() : Overlap(*region, {start, loop.range.end}),
      FirstChunkSize(loop, device));
}

Decision Balancer::Choose(const LoopState& loop, size_t device) {
  for (size_t other = 0; other < availability_.size(); ++other) {
    const DeviceSchedule& schedule = schedules_[other];
    const Seconds alone = EarliestStart(loop, other) + schedule.smallest.exposed();
    availability_[other] = {.ready = std::max(alone, schedule.backlog.End(loop.now)),
                            .shortest = schedule.smallest.slowest(),
                            .price = plan_[other].price};
  }
  finish_ = CommonFinish(availability_, plan_.work());

  DeviceSchedule& schedule = schedules_[device];
  const Range place = ChoosePlace(loop, grid_, plan_, RequestPlace(loop, device));
  if (const std::optional<Refusal> refusal = Refuse(loop, device, place)) {
    if (!schedule.refusal) schedule.refusal = refusal;
    schedule.resting_until = loop.now + std::max(kLeadShare * refusal->others, kReactionTime);
    return {.ask_again = schedule.resting_until};
  }
  const Sizing sizing{.loop = loop,
                      .device = loop.devices[device],
                      .grid = grid_,
                      .estimator = estimators_[device],
                      .plan = plan_[device],
                      .place = place,
                      .alone = Alone(loop),
                      .may_halve = MayHalve(device),
                      .stays = schedule.at && std::abs(grid_.Position(*schedule.at) -
                                                       grid_.Position(place.begin)) < 1,
                      .loop_time = finish_,
                      .slack = Slack(device)};
  return HandOut(loop, device, Front(place, ChunkSize(sizing)));
}

Seconds Balancer::EarliestStart(const LoopState& loop, size_t device) const {
  const bool first = !Ran(device) && loop.devices[device].queued.empty();
  return loop.now + estimators_[device].latency() +
         (first ? estimators_[device].setup() : Seconds{});
}

// The longer a chunk's slowest stage, the longer its other stages too.
Seconds Balancer::Slack(size_t device) const {
  const Stages& smallest = schedules_[device].smallest;
  const Seconds left = Caution(plan_[device].price) * (finish_ - availability_[device].ready);
  const Seconds slack = (left + smallest.exposed()) / (1 + smallest.exposed() / smallest.slowest());
  return std::max(std::min(slack, left), kReactionTime);
}

bool Balancer::MayHalve(size_t device) const {
  return WorthHalving(estimators_[device].width(), plan_[device].price,
                      schedules_[device].smallest.slowest(), finish_);
}

PlaceRequest Balancer::RequestPlace(const LoopState& loop, size_t device) const {
  const SpeedEstimator& estimator = estimators_[device];
  const bool measuring = !estimator.width().settled() || MayHalve(device) || Alone(loop);
  return {.device = device,
          .width = estimator.width().most(),
          .widest = widest_,
          .at = schedules_[device].at,
          .measuring = measuring,
          .looks_ahead = !measuring && !estimator.remembers_shape(),
          .slack = Slack(device)};
}

// No device takes a chunk that the others would finish sooner.
std::optional<Balancer::Refusal> Balancer::Refuse(const LoopState& loop, size_t device,
                                                  Range place) {
  const Availability own = availability_[device];
  const auto sooner = [&](const Availability& other) {
    return other.price > 0 && other.ready + other.shortest < own.ready + own.shortest;
  };
  if (std::ranges::none_of(availability_, sooner)) return std::nullopt;  // Somebody has to.

  const SpeedEstimator& estimator = estimators_[device];
  const double width = estimator.width().most();
  const Range least = Front(place, Truncate(width + 1, loop.remaining));
  const Seconds chunk = PredictStages(estimator, plan_[device], grid_.SpanOf(least),
                                      static_cast<double>(least.size()), width)
                            .slowest();
  availability_[device].price = 0;
  const Seconds others = CommonFinish(availability_, plan_.work());
  availability_[device] = own;
  if (chunk < (others - own.ready) * Caution(own.price)) return std::nullopt;
  return Refusal{own.ready - loop.now + chunk, others - loop.now};
}

Decision Balancer::HandOut(const LoopState& loop, size_t device, Range range) {
  range = WidenToGrain(loop, range);
  DeviceSchedule& schedule = schedules_[device];
  schedule.at = range.end;
  schedule.refusal.reset();
  remaining_ -= range.size();
  plan_.Take(grid_.SpanOf(range), static_cast<double>(range.size()));
  if (!estimators_[device].measured()) return {.range = range};

  schedule.scouting = Scouts(device, range);
  const Stages stages = Predict(device, range);
  schedule.backlog.Add(EarliestStart(loop, device), stages);
  const double share = estimators_[device].core_share();
  const auto units = static_cast<uint32_t>(std::lround(share * loop.devices[device].compute_units));
  return {.range = range,
          .predicted = stages.kernel,
          .compute_units = share < 1 ? std::max(units, 1U) : 0};
}

// It goes where it has not been, on the word of devices that may be unlike it.
bool Balancer::Scouts(size_t device, Range range) const {
  const DevicePlan& plan = plan_[device];
  const size_t cell = grid_.SpanOf(range).first_cell();
  const float hearsay = std::abs(std::log(plan.kernel[cell]) - plan.known_cost());
  const Seconds at_stake(std::max(plan.kernel[cell], std::exp(plan.known_cost())) *
                         static_cast<double>(range.size()));
  return plan.confidence[cell] < 1 && at_stake > kWorthAPause &&
         (plan_.discord() > kDiscordant || hearsay > kReplanError);
}

// While PoCL compiles for one device, no launch starts on any other.
bool Balancer::HeldUp(const LoopState& loop, const ChunkRecord& chunk) const {
  for (size_t other = 0; other < estimators_.size(); ++other) {
    if (other != chunk.device &&
        estimators_[other].MayHaveCompiled(loop, loop.devices[other], chunk.assigned))
      return true;
  }
  return false;
}

void Balancer::Observe(const LoopState& loop, const ChunkRecord& chunk) {
  SpeedEstimator& estimator = estimators_[chunk.device];
  const double error = estimator.Observe(loop, chunk, grid_.SpanOf(chunk.range),
                                         plan_[chunk.device].kernel, HeldUp(loop, chunk));
  // The fourth power lets noise pass and makes a real change count at once.
  news_ += std::pow(error / kReplanError, 4) +
           1 / (kChunksPerPlan * static_cast<double>(estimators_.size()));
  schedules_[chunk.device].backlog.Restart(chunk);
  schedules_[chunk.device].resting_until = {};
  if (news_ >= 1) {
    Replan(loop);
  } else {
    Requeue(loop, chunk.device);
  }
  if (cores_.Observe(loop, chunk)) ShareCores(loop);
}

bool Balancer::Stale(const LoopState& loop, size_t device) const {
  return loop.remaining != remaining_ ||
         plan_[device].active != TakesPart(loop.devices[device], estimators_[device]);
}

void Balancer::Renew(const LoopState& loop) {
  Replan(loop);
  ShareCores(loop);
}

void Balancer::ShareCores(const LoopState& loop) {
  std::vector<Seconds> kernels(estimators_.size());
  bool any_cpu = false;
  for (size_t device = 0; device < estimators_.size(); ++device) {
    const SpeedEstimator& estimator = estimators_[device];
    if (!loop.devices[device].usable) continue;
    any_cpu |= loop.devices[device].is_cpu;
    // Until its width is known a CPU seems slower, and less of a nuisance, than it is.
    if (loop.devices[device].is_cpu && !estimator.width().settled() && cores_.share() == 1) {
      return cores_.Forget(loop.now);
    }
    if (!estimator.measured()) continue;
    kernels[device] = Seconds(Mean(plan_[device].kernel, {0, kCells}) * estimator.core_share() /
                              static_cast<double>(loop.items_per_index));
  }
  const double before = cores_.share();
  if (any_cpu) cores_.Reconsider(loop, kernels);
  if (cores_.share() == before) return;
  for (size_t device = 0; device < estimators_.size(); ++device) {
    if (loop.devices[device].is_cpu) estimators_[device].SetCoreShare(cores_.share());
  }
  Replan(loop);
}

void Balancer::Replan(const LoopState& loop) {
  plan_.Update(loop, grid_, estimators_);
  news_ = 0;
  remaining_ = loop.remaining;
  widest_ = 1;
  for (size_t device = 0; device < estimators_.size(); ++device) {
    const DevicePlan& plan = plan_[device];
    if (plan.price == 0) continue;
    const SpeedEstimator& estimator = estimators_[device];
    const double width = estimator.width().most();
    widest_ = std::max(widest_, width);
    schedules_[device].smallest = {estimator.upload() * width, Seconds(plan.typical_kernel * width),
                                   estimator.download() * width};
    Requeue(loop, device);
  }
}

void Balancer::Requeue(const LoopState& loop, size_t device) {
  Backlog& backlog = schedules_[device].backlog;
  backlog.Clear();
  for (const ChunkRecord& chunk : loop.devices[device].queued) {
    backlog.Add(chunk.assigned + estimators_[device].latency(), Predict(device, chunk.range));
  }
}

Stages Balancer::Predict(size_t device, Range range) const {
  return PredictStages(estimators_[device], plan_[device], grid_.SpanOf(range),
                       static_cast<double>(range.size()), estimators_[device].width().likely());
}

void Balancer::Store(const LoopState& loop, size_t device, DeviceModel& model) const {
  cores_.Store(device, model);
  if (Ran(device)) estimators_[device].Store(loop, Mean(plan_[device].kernel, {0, kCells}), model);
}

std::string Balancer::WhyUnused(const LoopState& loop, size_t device) const {
  if (estimators_[device].idled()) {
    return "its work slowed the other devices' transfers by more than it added";
  }
  const std::optional<Refusal>& refusal = schedules_[device].refusal;
  if (!refusal) {
    const bool unused = !Ran(device) && loop.devices[device].usable && loop.remaining == 0;
    return unused ? "the other devices took all the work before its turn came" : "";
  }
  if (Ran(device) && refusal->others < finish_ / 2) return {};  // Every device stops near the end.
  return fmt::format(
      "too slow to help: its smallest chunk would take {:.1f} ms, and the other devices needed "
      "{:.1f} ms for all the work left",
      1e3 * refusal->chunk.count(), 1e3 * refusal->others.count());
}

}  // namespace clutil::detail
