#include "scheduler/src/pina/balancer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scheduler/src/pina/sizing.hpp"
#include "scheduler/src/regions.hpp"

namespace clutil::detail {
namespace {

/// A chunk is handed out this long before it is needed, which covers a host thread that is late,
constexpr Seconds kLead{0.015};
/// but by no more than this share of the time left, as early commitment is what unbalances the end.
constexpr double kLeadShare = 0.2;
/// Nor by less than a prompt host takes to react.
constexpr Seconds kLeastLead{0.5e-3};
/// Transfers shorter than this are not worth overlapping with a chunk that tries a size.
constexpr Seconds kWorthOverlapping{5e-3};
/// With no surprises, the plan is renewed once each device has finished this many chunks.
constexpr double kChunksPerPlan = 3.0;
/// A prediction out by this much, as a logarithm, renews the plan at once.
constexpr double kReplanError = 0.5;
/// The less a device adds, the less it may put at risk: one with this share of the machine's speed
/// may use half of the time left.
constexpr double kMarginalPrice = 0.01;
/// The width of a device with less than this share of the machine does not constrain the others.
constexpr double kMinorPrice = 0.15;
/// A device looks ahead fully if its smallest chunk is worth no more than this share of the loop.
constexpr double kScoutStake = 0.007;
/// A slower device counts as having this price, since it could be held up for too long.
constexpr double kScoutPrice = 0.1;

/// The share of the time left that a device may use.
double Caution(double price) { return (1 + kMarginalPrice) * price / (price + kMarginalPrice); }

bool Alone(const LoopState& loop) {
  return std::ranges::count_if(loop.devices, &DeviceState::usable) == 1;
}

}  // namespace

Balancer::Balancer(const LoopState& loop, std::span<const DeviceModel* const> priors)
    : grid_(loop),
      workers_(priors.size()),
      runners_(priors.size()),
      plan_(priors.size()),
      cores_(priors) {
  gauges_.reserve(priors.size());
  for (const DeviceModel* prior : priors) gauges_.emplace_back(loop, *prior);
}

Decision Balancer::Next(const LoopState& loop, size_t device) {
  const Gauge& gauge = gauges_[device];
  if (!gauge.measured()) {
    return loop.devices[device].queued.empty() ? HandOut(loop, device, FirstChunk(loop, device))
                                               : Decision{};
  }
  // Most questions are answered with "not yet", which must not cost a look at every device.
  if (Stale(loop, device)) Renew(loop);
  if (gauge.benched()) return {};
  const Seconds due = Due(loop, device);
  if (loop.now < due) return {.ask_again = due};
  for (size_t other = 0; other < gauges_.size(); ++other) {
    if (Stale(loop, other)) Renew(loop);
  }
  return gauge.benched() ? Decision{} : Choose(loop, device);
}

// Work is committed as late as still keeps the device busy.
Seconds Balancer::Due(const LoopState& loop, size_t device) const {
  const DeviceState& state = loop.devices[device];
  const Gauge& gauge = gauges_[device];
  const Worker& worker = workers_[device];
  if (state.queued.empty()) return worker.resting_until;
  const Seconds overlap = worker.backlog.overlap();
  // A chunk that tries a size has nothing behind it, unless the link would go idle.
  if (!gauge.width().settled() && OnTrial(state, gauge) && overlap < kWorthOverlapping) {
    return Seconds::max();
  }
  const Seconds lead = std::clamp(kLeadShare * (finish_ - loop.now), kLeastLead, kLead);
  return std::max(worker.backlog.End(loop.now) - overlap - gauge.latency() - lead,
                  worker.resting_until);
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
  for (size_t other = 0; other < runners_.size(); ++other) {
    const Worker& worker = workers_[other];
    const Seconds alone = EarliestStart(loop, other) + worker.smallest.exposed();
    runners_[other] = {.ready = std::max(alone, worker.backlog.End(loop.now)),
                       .shortest = worker.smallest.slowest(),
                       .price = plan_[other].price};
  }
  finish_ = CommonFinish(runners_, plan_.work());

  Worker& worker = workers_[device];
  const Range place = ChoosePlace(loop, grid_, plan_, Seek(loop, device));
  if (const std::optional<Refusal> refusal = Refuse(loop, device, place)) {
    if (!worker.refusal) worker.refusal = refusal;
    worker.resting_until = loop.now + std::max(kLeadShare * refusal->others, kLeastLead);
    return {.ask_again = worker.resting_until};
  }
  const Sizing sizing{
      .loop = loop,
      .device = loop.devices[device],
      .grid = grid_,
      .gauge = gauges_[device],
      .plan = plan_[device],
      .place = place,
      .alone = Alone(loop),
      .may_halve = MayHalve(device),
      .stays = worker.at && std::abs(grid_.Position(*worker.at) - grid_.Position(place.begin)) < 1,
      .loop_time = finish_,
      .slack = Slack(device)};
  return HandOut(loop, device, Front(place, ChunkSize(sizing)));
}

Seconds Balancer::EarliestStart(const LoopState& loop, size_t device) const {
  const bool first = !Ran(device) && loop.devices[device].queued.empty();
  return loop.now + gauges_[device].latency() + (first ? gauges_[device].setup() : Seconds{});
}

// The longer a chunk's slowest stage, the longer its other stages too.
Seconds Balancer::Slack(size_t device) const {
  const Stages& smallest = workers_[device].smallest;
  const Seconds left = Caution(plan_[device].price) * (finish_ - runners_[device].ready);
  const Seconds slack = (left + smallest.exposed()) / (1 + smallest.exposed() / smallest.slowest());
  return std::max(std::min(slack, left), kLeastLead);
}

bool Balancer::MayHalve(size_t device) const {
  return WorthHalving(gauges_[device].width(), plan_[device].price,
                      workers_[device].smallest.slowest(), finish_);
}

Seeker Balancer::Seek(const LoopState& loop, size_t device) const {
  const Gauge& gauge = gauges_[device];
  const Seconds stake =
      workers_[device].smallest.slowest() * std::max(plan_[device].price, kScoutPrice);
  const bool measuring = !gauge.width().settled() || MayHalve(device) || Alone(loop);
  return {.device = device,
          .width = gauge.width().most(),
          .widest = widest_,
          .at = workers_[device].at,
          .measuring = measuring,
          .curiosity = measuring || gauge.remembers_shape()
                           ? 0
                           : std::min(1.0, kScoutStake * finish_ / stake),
          .slack = Slack(device)};
}

// No device takes a chunk that the others would finish sooner.
std::optional<Balancer::Refusal> Balancer::Refuse(const LoopState& loop, size_t device,
                                                  Range place) {
  const Runner own = runners_[device];
  const auto sooner = [&](const Runner& other) {
    return other.price > 0 && other.ready + other.shortest < own.ready + own.shortest;
  };
  if (std::ranges::none_of(runners_, sooner)) return std::nullopt;  // Somebody has to.

  const Gauge& gauge = gauges_[device];
  const double width = gauge.width().most();
  const Range least = Front(place, Truncate(width + 1, loop.remaining));
  const Seconds chunk = PredictStages(gauge, plan_[device], grid_.SpanOf(least),
                                      static_cast<double>(least.size()), width)
                            .slowest();
  runners_[device].price = 0;
  const Seconds others = CommonFinish(runners_, plan_.work());
  runners_[device] = own;
  if (chunk < (others - own.ready) * Caution(own.price)) return std::nullopt;
  return Refusal{own.ready - loop.now + chunk, others - loop.now};
}

Decision Balancer::HandOut(const LoopState& loop, size_t device, Range range) {
  range = WidenToGrain(loop, range);
  Worker& worker = workers_[device];
  worker.at = range.end;
  worker.refusal.reset();
  remaining_ -= range.size();
  plan_.Take(grid_.SpanOf(range), static_cast<double>(range.size()));
  if (!gauges_[device].measured()) return {.range = range};

  const Stages stages = Predict(device, range);
  worker.backlog.Add(EarliestStart(loop, device), stages);
  const double share = gauges_[device].core_share();
  const auto units = static_cast<uint32_t>(std::lround(share * loop.devices[device].compute_units));
  return {.range = range,
          .predicted = stages.kernel,
          .compute_units = share < 1 ? std::max(units, 1U) : 0};
}

// While PoCL compiles for one device, no launch starts on any other.
bool Balancer::HeldUp(const LoopState& loop, const ChunkRecord& chunk) const {
  for (size_t other = 0; other < gauges_.size(); ++other) {
    if (other != chunk.device &&
        gauges_[other].MayHaveCompiled(loop, loop.devices[other], chunk.assigned))
      return true;
  }
  return false;
}

void Balancer::Observe(const LoopState& loop, const ChunkRecord& chunk) {
  Gauge& gauge = gauges_[chunk.device];
  const double error = gauge.Observe(loop, chunk, grid_.SpanOf(chunk.range),
                                     plan_[chunk.device].kernel, HeldUp(loop, chunk));
  // The fourth power lets noise pass and makes a real change count at once.
  news_ += std::pow(error / kReplanError, 4) +
           1 / (kChunksPerPlan * static_cast<double>(gauges_.size()));
  workers_[chunk.device].backlog.Restart(chunk);
  workers_[chunk.device].resting_until = {};
  if (news_ >= 1) {
    Replan(loop);
  } else {
    Requeue(loop, chunk.device);
  }
  if (cores_.Observe(loop, chunk)) ShareCores(loop);
}

bool Balancer::Stale(const LoopState& loop, size_t device) const {
  return loop.remaining != remaining_ ||
         plan_[device].active != TakesPart(loop.devices[device], gauges_[device]);
}

void Balancer::Renew(const LoopState& loop) {
  Replan(loop);
  ShareCores(loop);
}

void Balancer::ShareCores(const LoopState& loop) {
  std::vector<Seconds> kernels(gauges_.size());
  bool any_cpu = false;
  for (size_t device = 0; device < gauges_.size(); ++device) {
    const Gauge& gauge = gauges_[device];
    if (!loop.devices[device].usable) continue;
    any_cpu |= loop.devices[device].is_cpu;
    // Until its width is known a CPU seems slower, and less of a nuisance, than it is.
    if (loop.devices[device].is_cpu && !gauge.width().settled() && cores_.share() == 1) {
      return cores_.Forget(loop.now);
    }
    if (!gauge.measured()) continue;
    kernels[device] = Seconds(Mean(plan_[device].kernel, {0, kCells}) * gauge.core_share() /
                              static_cast<double>(loop.items_per_index));
  }
  const double before = cores_.share();
  if (any_cpu) cores_.Reconsider(loop, kernels);
  if (cores_.share() == before) return;
  for (size_t device = 0; device < gauges_.size(); ++device) {
    if (loop.devices[device].is_cpu) gauges_[device].SetCoreShare(cores_.share());
  }
  Replan(loop);
}

void Balancer::Replan(const LoopState& loop) {
  plan_.Update(loop, grid_, gauges_);
  news_ = 0;
  remaining_ = loop.remaining;
  widest_ = 1;
  for (size_t device = 0; device < gauges_.size(); ++device) {
    const DevicePlan& plan = plan_[device];
    if (plan.price == 0) continue;
    const Gauge& gauge = gauges_[device];
    const double width = gauge.width().most();
    if (plan.price > kMinorPrice) widest_ = std::max(widest_, width);
    workers_[device].smallest = {gauge.upload() * width, Seconds(plan.typical_kernel * width),
                                 gauge.download() * width};
    Requeue(loop, device);
  }
}

void Balancer::Requeue(const LoopState& loop, size_t device) {
  Backlog& backlog = workers_[device].backlog;
  backlog.Clear();
  for (const ChunkRecord& chunk : loop.devices[device].queued) {
    backlog.Add(chunk.assigned + gauges_[device].latency(), Predict(device, chunk.range));
  }
}

Stages Balancer::Predict(size_t device, Range range) const {
  return PredictStages(gauges_[device], plan_[device], grid_.SpanOf(range),
                       static_cast<double>(range.size()), gauges_[device].width().likely());
}

void Balancer::Store(const LoopState& loop, size_t device, DeviceModel& model) const {
  cores_.Store(device, model);
  if (Ran(device)) gauges_[device].Store(loop, Mean(plan_[device].kernel, {0, kCells}), model);
}

std::string Balancer::WhyUnused(const LoopState& loop, size_t device) const {
  if (gauges_[device].benched()) {
    return "its work slowed the other devices' transfers by more than it added";
  }
  const std::optional<Refusal>& refusal = workers_[device].refusal;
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
