#include "executor/repeater.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "executor/array_uses.hpp"
#include "launch/configs.hpp"
#include "report/bottleneck.hpp"
#include "report/loop_trace.hpp"
#include "scheduler/priors.hpp"

namespace clutil::detail {

bool Repeater::Suits(const Launch& launch, std::span<const ChunkRecord> chunks,
                     const RuntimeState& runtime) {
  const auto quirks = [&](const ChunkRecord& chunk) {
    return runtime.resources[chunk.device]->quirks();
  };
  const auto in_place = [&](const ChunkRecord& chunk) {
    return quirks(chunk).coherent_host_memory && chunk.bytes_up + chunk.bytes_down == 0 &&
           std::ranges::count(chunks, chunk.device, &ChunkRecord::device) == 1;
  };
  const auto may_move = [&](const SlicedArray& array) {
    return (array.resident() && runtime.HasWindows()) || (array.merged() && chunks.size() > 1);
  };
  return std::ranges::all_of(chunks, in_place) && std::ranges::none_of(launch.arrays(), may_move) &&
         std::ranges::count_if(chunks, &Quirks::synchronous, quirks) <= 1;
}

Repeater::Repeater(const Launch& launch, RuntimeState& runtime, std::span<const ChunkRecord> chunks,
                   Report report, Repeats left)
    : launch_(launch), runtime_(runtime), report_(std::move(report)), left_(std::move(left)) {
  for (const ChunkRecord& chunk : chunks) {
    const bool last = runtime.resources[chunk.device]->quirks().synchronous;
    shares_.emplace(last ? shares_.end() : shares_.begin())->planned = {
        .device = chunk.device, .range = chunk.range, .predicted = chunk.predicted};
  }
}

// Another loop may have met a failure since.
bool Repeater::CanRun() const {
  const auto well = [&](const Share& share) {
    Health& health = runtime_.resources[share.planned.device]->health();
    return !health.Stuck() && health.WhyQuarantined().empty();
  };
  return std::ranges::all_of(shares_, well) && ArraysAreAtHome(launch_);
}

std::optional<Report> Repeater::Run(std::span<const Argument> arguments, Stopwatch stopwatch,
                                    Repeats& repeats) {
  const ArrayUses uses(launch_, launch_.loop().indices(), runtime_);
  if (!CanRun()) return std::nullopt;
  stopwatch_ = stopwatch;
  if (!std::ranges::all_of(shares_, [&](Share& share) { return share.piece || Bind(share); }))
    return std::nullopt;
  if (std::exchange(other_scalars_, !arguments.empty()) && arguments.empty())
    arguments = launch_.arguments();

  bool succeeded = true;
  for (Share& share : shares_) succeeded = (share.started = succeeded) && Start(share, arguments);
  for (Share& share : shares_) succeeded &= !share.started || Finish(share);
  if (succeeded) return Conclude(repeats);
  for (const Share& share : shares_) {
    if (share.started) repeats.begun.emplace_back(share.chunk, share.failure);
  }
  return std::nullopt;
}

// The loop's bytes may not tell: a copy that is only written moves none in its chunk, and the best
// configuration may have changed since.
bool Repeater::Bind(Share& share) try {
  const size_t device = share.planned.device;
  share.queues = runtime_.resources[device]->Borrow();
  share.queues->UseComputeUnits(0);
  const Target target = TargetFor(launch_, device, model().devices[device].tuning.best)
                            .value_or(*launch_.FirstTarget(device));
  share.bound.emplace(launch_, DeviceAssignment{device, *share.queues, launch_.loop().indices()},
                      target);
  share.bound->Open(stopwatch_, share.chunk);
  if (!share.bound->WorksInPlace(share.planned.range)) return false;
  share.piece.emplace(*share.bound, PiecePlan{share.planned.range}, stopwatch_);
  return true;
} catch (const DriverError&) {
  return false;
}

bool Repeater::Start(Share& share, std::span<const Argument> arguments) try {
  share.chunk = share.planned;
  const auto exclusive = share.queues->Exclusive();
  share.bound->SetScalars(arguments);
  share.piece->Start();
  if (exclusive) share.piece->Await();
  return true;
} catch (...) {
  NoteFailure(share);
  return false;
}

bool Repeater::Finish(Share& share) const try {
  if (share.failure.any()) return false;
  if (!share.queues->resources().quirks().synchronous) share.piece->Await();
  share.piece->Commit(share.chunk, {});
  share.chunk.finished = shares_.size() > 1 ? share.chunk.kernel.end : stopwatch_.Now();
  return true;
} catch (...) {
  NoteFailure(share);
  return false;
}

// Called while an exception is being handled.
void Repeater::NoteFailure(Share& share) {
  const auto exclusive = share.queues->Exclusive();
  const Piece::Damage damage = share.piece->Abort();
  if (damage.uncertain || damage.ruined) share.failure.uncertain = {share.chunk.range};
  try {
    throw;
  } catch (const DriverError& fault) {
    share.failure.fault = fault;
  } catch (...) {
    share.failure.thrown = std::current_exception();
  }
}

Report Repeater::Conclude(Repeats& repeats) {
  Report report = report_;
  const size_t slot = repeats_++ % kTimedRepeats;
  repeats.kernels.resize(report.devices.size());
  for (Share& share : shares_) {
    const ChunkRecord& chunk = share.timed[slot] = share.chunk;
    Bottleneck bottleneck;
    bottleneck.Add(chunk);
    report.devices[chunk.device].bound = bottleneck.bound();
    repeats.kernels[chunk.device] += report.devices[chunk.device].busy = chunk.kernel.busy;
    share.queues->resources().health().Succeeded();
  }
  repeats.time += times_[slot] = report.seconds = stopwatch_.Now();
  if (!runtime_.tracer) return report;
  const LoopState loop{.range = launch_.loop().indices(),
                       .items_per_index = launch_.loop().items_per_index()};
  LoopTrace trace(*runtime_.tracer, report, loop, stopwatch_.Moment({}), std::nullopt);
  for (const Share& share : shares_) trace.Add(share.chunk);
  trace.End(report, report.seconds, {});
  return report;
}

void Repeater::Teach() const {
  if (repeats_ < 2) return;
  std::vector<size_t> slots(std::min(repeats_, kTimedRepeats));
  std::iota(slots.begin(), slots.end(), 0);
  std::ranges::sort(slots, {}, [&](size_t slot) { return times_[slot]; });
  const size_t median = slots[(slots.size() - 1) / 2];
  std::vector<ChunkRecord> timed;
  for (const Share& share : shares_) timed.push_back(share.timed[median]);
  std::optional<LoopModel> taught = Relearn(left_.loop, runtime_.settings.policy.Make(),
                                            left_.prior.get(), timed, times_[median]);
  if (!taught) return;
  CountRepeats(left_.time, {}, *taught);
  // Other calls of the kernel may have run since, and what only an executor learns is theirs.
  std::vector<std::string> notes;
  const auto latest = runtime_.models.Find(left_.key, notes, launch_.loop().items());
  if (!latest) return;
  const std::vector<const DeviceModel*> known = MatchDevices(left_.loop, latest.get());
  taught->loop = latest->loop;
  taught->scalars = latest->scalars;
  for (size_t d = 0; d < known.size(); ++d) taught->devices[d].tuning = known[d]->tuning;
  runtime_.models.Put(left_.key, std::move(*taught));
}

}  // namespace clutil::detail
