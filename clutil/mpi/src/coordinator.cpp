#include "mpi/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "executor/loop_plan.hpp"

namespace clutil::detail::mpi {
namespace {

using Kind = Note::Kind;

// For one rank: one range being sent, two on its devices, and one whose results are coming back.
constexpr size_t kMostRanges = 4;

uint64_t BytesIn(std::span<const Slice> slices) {
  return std::transform_reduce(slices.begin(), slices.end(), uint64_t{0}, std::plus(),
                               [](const Slice& slice) { return slice.bytes.size(); });
}

// Without the time for which it was queued behind the rank's last.
Stage Transferred(Seconds begin, Seconds end, Seconds& last_end) {
  begin = std::max(begin, std::exchange(last_end, end));
  return {begin, end, end - begin};
}

}  // namespace

// Runs code that calls the policy or a callback, which may be the user's.
template <class Action>
void Coordinator::Attempt(const Action& action) {
  try {
    action();
  } catch (...) {
    if (!outcome_.error.any()) outcome_.error = RankError::Current(kRoot);
    if (controller_) controller_->Stop();
  }
}

Coordinator::Coordinator(const Setting& setting, std::span<const Offer> offers, uint64_t grain,
                         std::vector<std::string> notes)
    : setting_(setting),
      model_key_("cluster " + ModelKey(setting.loop, setting.kernel.key(), false, setting.runtime)),
      staying_(offers.size()),
      allowance_(kPatienceWhenHelpless * setting.runtime.settings.patience) {
  const AnyPolicy& policy =
      setting.loop.policy ? *setting.loop.policy : setting.runtime.settings.policy;
  Report& report = outcome_.report;
  report.name = setting.loop.name.empty() ? setting.kernel.name() : setting.loop.name;
  report.policy = policy.name();
  report.notes = std::move(notes);
  LoopState loop = Introduce(offers, grain);
  if (setting.runtime.tracer)
    trace_.emplace(*setting.runtime.tracer, report, loop, setting.stopwatch.Moment({}),
                   std::nullopt);
  prior_ = setting.runtime.models.Find(model_key_, report.notes);
  std::unique_ptr<Policy> made;
  Attempt([&] { made = policy.Make(); });
  LoopRules rules{
      .past = {prior_.get()}, .patience = Seconds::max(), .deadline = setting.loop.deadline};
  if (setting.replica.one_rank()) rules.why_one_device = "one rank runs the loop";
  // Program-scope variables must be found again by the next loop, so the first rank keeps them.
  // Otherwise only a rank that is stuck stands by, or each loop would wait for it anew.
  for (bool found = false; const Offer& offer : offers) {
    rules.reserves.push_back(setting.replica.stateful() ? found : offer.stuck);
    found |= offer.left_out.empty();
  }
  LoopDriver& driver = *this;
  controller_.emplace(std::move(loop), std::move(made), std::move(rules), driver);
  if (outcome_.error.any()) controller_->Stop();
}

LoopState Coordinator::Introduce(std::span<const Offer> offers, uint64_t grain) {
  const LoopSettings& settings = setting_.loop;
  const Geometry geometry = Geometry::Of(settings);
  LoopState loop{.range = geometry.indices(),
                 .grain = grain,
                 .items_per_index = geometry.items_per_index(),
                 .watched = IsWatched(settings)};
  std::vector<DeviceReport>& devices = outcome_.report.devices;
  ranks_.reserve(offers.size());  // the loop points into their names
  for (const Offer& offer : offers) {
    const std::string name = fmt::format("rank {} on {}", ranks_.size(), offer.host);
    const Rank& rank = ranks_.emplace_back(Rank{name, devices.size()});
    for (const std::string& device : offer.devices)
      devices.push_back({.name = fmt::format("{}: {}", name, device), .left_out = offer.left_out});
    if (offer.devices.empty()) devices.push_back({.name = name, .left_out = offer.left_out});
    loop.devices.push_back({.name = rank.name,
                            .is_cpu = offer.only_cpus,
                            .shares_memory = loop.devices.empty(),
                            .compute_units = std::max(offer.compute_units, 1U),
                            .grain = grain,
                            .max_queued = kMostRanges,
                            .usable = offer.left_out.empty()});
  }
  return loop;
}

bool Coordinator::Advance() {
  if (closing_) return false;
  const LoopSettings& loop = setting_.loop;
  const uint64_t done = controller_->indices_done();
  if (loop.on_progress && !controller_->stopping() && indices_reported_ < done) {
    indices_reported_ = done;
    Attempt([&] { loop.on_progress({done, controller_->loop().range.size()}); });
  }
  outcome_.cancelled |= loop.stop.stop_requested();
  if (outcome_.cancelled) controller_->Stop();
  if (Now() >= controller_->watch_time()) controller_->Watch(Now());
  if (Now() >= next_watch_) Watch();
  if (!controller_->stopping() && !controller_->scheduler().done()) return Assign();
  for (size_t rank = 0; rank < ranks_.size(); ++rank) Close(rank);
  return closing_ = true;
}

// A silent rank may be only slow. So it may leave only while another is idle, and that one stays
// however long its next range takes.
void Coordinator::Watch() {
  const Seconds patience = setting_.runtime.settings.patience;
  next_watch_ = Now() + WatchInterval(patience);
  const auto idle = [&](size_t rank) {
    return controller_->able(rank) && ranks_[rank].chunks.empty();
  };
  const auto late = [&](const auto& entry) { return Now() - entry.second.assigned > patience; };
  bool any_idle = false;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) any_idle |= idle(rank);
  for (size_t rank = 0; rank < ranks_.size() && any_idle; ++rank) {
    if (idle(rank)) Allow(rank, Seconds::max());
    if (std::ranges::any_of(ranks_[rank].chunks, late)) Allow(rank, allowance_);
  }
}

void Coordinator::Allow(size_t rank, Seconds silence) {
  if (ranks_[rank].closed || std::exchange(ranks_[rank].allowance, silence) == silence) return;
  setting_.exchange.Tell(static_cast<int>(rank), {.kind = Kind::kAllow, .time = silence});
}

bool Coordinator::Assign() {
  if (!std::exchange(changed_, false) && Now() < controller_->dispatch_time()) return false;
  Attempt([&] { controller_->Dispatch(Now()); });
  return true;
}

bool Coordinator::Run(const Order& order) {
  ranks_[order.lane].chunks[order.chunk.range.begin] = order.chunk;
  setting_.exchange.Tell(static_cast<int>(order.lane), {Kind::kTake, order.chunk.range});
  return true;
}

void Coordinator::Close(size_t rank) {
  if (std::exchange(ranks_[rank].closed, true)) return;
  setting_.exchange.Tell(static_cast<int>(rank),
                         {controller_->stopping() ? Kind::kCancel : Kind::kClose});
}

void Coordinator::Receive(int rank, const Note& note) {
  const auto position = static_cast<size_t>(rank);
  if (note.kind == Kind::kWant) return Serve(position, note);
  for (ChunkRecord chunk : note.chunks) {
    chunk.device += ranks_[position].first_device;
    trace_->Add(chunk);
  }
  // A rank leaves only once the results that it has announced are here.
  setting_.exchange.Receive(rank, setting_.replica.Locate(note.slices), [=, this, now = Now()] {
    note.kind == Kind::kDone ? Accept(position, note, now) : RankLeft(position, note.outcome.at(0));
    changed_ = true;
  });
}

void Coordinator::Serve(size_t rank, const Note& want) {
  const auto sent = [this, &to = ranks_[rank], range = want.range, bytes = BytesIn(want.slices),
                     begin = Now()] {
    const auto chunk = to.chunks.find(range.begin);
    if (chunk == to.chunks.end()) return;
    chunk->second.upload = Transferred(begin, Now(), to.sent);
    chunk->second.bytes_up = bytes;
  };
  setting_.exchange.Send(static_cast<int>(rank), setting_.replica.Locate(want.slices), sent);
}

void Coordinator::Accept(size_t rank, const Note& done, Seconds announced) {
  controller_->Claim(rank, done.part, Now());
  if (done.part != done.range) return;
  ChunkRecord chunk = ranks_[rank].chunks.extract(done.range.begin).mapped();
  chunk.kernel = {std::max(chunk.assigned, announced - done.time), announced, done.time};
  chunk.finished = Now();
  chunk.bytes_down = BytesIn(done.slices);
  if (chunk.bytes_down > 0)
    chunk.download = Transferred(announced, chunk.finished, ranks_[rank].received);
  Attempt([&] { controller_->Finish(rank, chunk); });
}

void Coordinator::RankLeft(size_t rank, const Outcome& outcome) {
  Rank& own = ranks_[rank];
  const bool worked = controller_->loop().devices[rank].usable;
  const std::string why_unused = worked ? controller_->scheduler().WhyUnused(rank) : "";
  --staying_;
  own.contributes = outcome.contributes;
  own.chunks.clear();
  Close(rank);
  // Doubling keeps what a slow range wastes, on all ranks together, below twice its own time.
  if (own.allowance != Seconds::max()) allowance_ *= 2;
  for (size_t other = 0; other < ranks_.size() && !closing_; ++other) Allow(other, Seconds::max());
  // At the loop's end it stays usable, for what the policy will have learned of it.
  if (!closing_ || controller_->tracker().busy(rank)) controller_->Lose(rank, "it has left");
  for (const Range lost : outcome.report.unfinished) controller_->Redo(lost);

  Report& report = outcome_.report;
  for (size_t i = 0; i < outcome.report.devices.size(); ++i) {
    DeviceReport& device = report.devices[own.first_device + i];
    std::string name = std::move(device.name);
    device = outcome.report.devices[i];
    device.name = std::move(name);
    if (!own.contributes && outcome.report.failures.empty() && !why_unused.empty())
      device.left_out = why_unused;
  }
  if (report.arrays.empty()) report.arrays = outcome.report.arrays;
  for (const Failure& failure : outcome.report.failures)
    failure_log_.Note(own.first_device + failure.device, failure.indices,
                      Error(failure.what, failure.status));
  for (const std::string& note : outcome.report.notes)
    report.notes.push_back(fmt::format("rank {}: {}", rank, note));
  for (const Range range : outcome.uncertain) controller_->Doubt(range);
  if (!outcome_.error.any()) outcome_.error = outcome.error;
  outcome_.cancelled |= outcome.cancelled;
  const bool took_output = own.contributes && setting_.replica.one_rank();
  if (outcome.error.any() || took_output) controller_->Stop();
}

std::vector<int> Coordinator::Contributors() const {
  std::vector<int> ranks;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_[rank].contributes) ranks.push_back(static_cast<int>(rank));
  }
  return ranks;
}

void Coordinator::Learn() {
  std::optional<LoopModel> model = controller_->scheduler().Learned();
  if (!model || ranks_.size() > kMostModelDevices) return;
  model->loop = outcome_.report.name;
  setting_.runtime.models.Put(model_key_, std::move(*model));
}

Outcome Coordinator::Conclude(const RankError& late) {
  Report& report = outcome_.report;
  report.unfinished = controller_->loop().free;
  report.seconds = Now();
  if (!outcome_.error.any()) outcome_.error = late;
  if (!outcome_.error.any()) {
    try {
      failure_log_.ThrowUnlessFinished(controller_->uncertain(), outcome_.cancelled,
                                       setting_.loop.deadline);
      Learn();
    } catch (const LoopError& error) {
      outcome_ = {error.report(), error.uncertain(), {error.what(), error.status()}, true};
    }
  }
  if (trace_) trace_->End(report, report.seconds, outcome_.error.what);
  return std::move(outcome_);
}

}  // namespace clutil::detail::mpi
