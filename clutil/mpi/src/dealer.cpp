#include "clutil/mpi/src/dealer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "clutil/src/executor/execution.hpp"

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
void Dealer::Attempt(const Action& action) {
  try {
    action();
  } catch (...) {
    if (!outcome_.trouble.any()) outcome_.trouble = Trouble::Current(kRoot);
    stopping_ = true;
  }
}

Dealer::Dealer(const Setting& setting, std::span<const Offer> offers, uint64_t grain,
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
  scheduler_.emplace(std::move(loop), std::move(made), prior_.get());
  ledger_.emplace(*scheduler_, Seconds::max());
  Confine();
}

LoopState Dealer::Introduce(std::span<const Offer> offers, uint64_t grain) {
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
    const Rank& rank = ranks_.emplace_back(Rank{name, devices.size(), offer.left_out.empty()});
    for (const std::string& device : offer.devices)
      devices.push_back({.name = fmt::format("{}: {}", name, device), .left_out = offer.left_out});
    if (offer.devices.empty()) devices.push_back({.name = name, .left_out = offer.left_out});
    loop.devices.push_back({.name = rank.name,
                            .is_cpu = offer.only_cpus,
                            .shares_memory = loop.devices.empty(),
                            .compute_units = std::max(offer.compute_units, 1U),
                            .grain = grain,
                            .max_queued = kMostRanges,
                            .usable = rank.able});
  }
  return loop;
}

// An output that is written anywhere needs all of the loop on one rank.
void Dealer::Confine() {
  if (!setting_.replica.HasWholeOutput() || std::ranges::none_of(ranks_, &Rank::able)) return;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_[rank].able) scheduler_->Readmit(rank);
  }
  const size_t fastest = scheduler_->FastestDevice();
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (rank != fastest) scheduler_->LeaveOut(rank);
  }
}

bool Dealer::Advance() {
  if (closing_) return false;
  const LoopSettings& loop = setting_.loop;
  if (loop.on_progress && !stopping_ && indices_reported_ < indices_done_) {
    indices_reported_ = indices_done_;
    Attempt([&] { loop.on_progress({indices_done_, scheduler_->loop().range.size()}); });
  }
  outcome_.cancelled |= loop.stop.stop_requested();
  stopping_ |= outcome_.cancelled || Now() >= loop.deadline;
  if (Now() >= next_watch_) Watch();
  if (!stopping_ && !scheduler_->done()) return Deal();
  for (size_t rank = 0; rank < ranks_.size(); ++rank) Close(rank);
  return closing_ = true;
}

// A silent rank may be only slow. So it may leave only while another is idle, and that one stays
// however long its next range takes.
void Dealer::Watch() {
  const Seconds patience = setting_.runtime.settings.patience;
  next_watch_ = Now() + WatchInterval(patience);
  const auto idle = [](const Rank& rank) { return rank.able && rank.chunks.empty(); };
  const auto late = [&](const auto& entry) { return Now() - entry.second.assigned > patience; };
  if (std::ranges::none_of(ranks_, idle)) return;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (idle(ranks_[rank])) Allow(rank, Seconds::max());
    if (std::ranges::any_of(ranks_[rank].chunks, late)) Allow(rank, allowance_);
  }
}

void Dealer::Allow(size_t rank, Seconds silence) {
  if (ranks_[rank].closed || std::exchange(ranks_[rank].allowance, silence) == silence) return;
  setting_.courier.Tell(static_cast<int>(rank), {.kind = Kind::kAllow, .time = silence});
}

bool Dealer::Deal() {
  if (!std::exchange(stirred_, false) && Now() < scheduler_->wake_time()) return false;
  Attempt([&] {
    for (const Order& order : ledger_->Assign(Now())) {
      ranks_[order.lane].chunks[order.chunk.range.begin] = order.chunk;
      setting_.courier.Tell(static_cast<int>(order.lane), {Kind::kTake, order.chunk.range});
    }
  });
  return true;
}

void Dealer::Close(size_t rank) {
  if (std::exchange(ranks_[rank].closed, true)) return;
  setting_.courier.Tell(static_cast<int>(rank), {stopping_ ? Kind::kCancel : Kind::kClose});
}

void Dealer::Hear(int rank, const Note& note) {
  const auto position = static_cast<size_t>(rank);
  if (note.kind == Kind::kWant) return Serve(position, note);
  for (ChunkRecord chunk : note.chunks) {
    chunk.device += ranks_[position].first_device;
    trace_->Add(chunk);
  }
  // A rank leaves only once the results that it has announced are here.
  setting_.courier.Receive(rank, setting_.replica.Locate(note.slices), [=, this, now = Now()] {
    note.kind == Kind::kDone ? Accept(position, note, now) : Dismiss(position, note.outcome.at(0));
    stirred_ = true;
  });
}

void Dealer::Serve(size_t rank, const Note& want) {
  const auto sent = [this, &to = ranks_[rank], range = want.range, bytes = BytesIn(want.slices),
                     begin = Now()] {
    const auto chunk = to.chunks.find(range.begin);
    if (chunk == to.chunks.end()) return;
    chunk->second.upload = Transferred(begin, Now(), to.sent);
    chunk->second.bytes_up = bytes;
  };
  setting_.courier.Send(static_cast<int>(rank), setting_.replica.Locate(want.slices), sent);
}

void Dealer::Accept(size_t rank, const Note& done, Seconds announced) {
  ledger_->Claim(rank, done.part, Now());
  indices_done_ += done.part.size();
  if (done.part != done.range) return;
  ChunkRecord chunk = ranks_[rank].chunks.extract(done.range.begin).mapped();
  chunk.kernel = {std::max(chunk.assigned, announced - done.time), announced, done.time};
  chunk.finished = Now();
  chunk.bytes_down = BytesIn(done.slices);
  if (chunk.bytes_down > 0)
    chunk.download = Transferred(announced, chunk.finished, ranks_[rank].received);
  Attempt([&] { ledger_->Finish(rank, chunk); });
}

void Dealer::Dismiss(size_t rank, const Outcome& outcome) {
  Rank& own = ranks_[rank];
  const bool worked = scheduler_->loop().devices[rank].usable;
  const std::string why_unused = worked ? scheduler_->WhyUnused(rank) : "";
  --staying_;
  own.contributes = outcome.contributes;
  own.chunks.clear();
  Close(rank);
  // Doubling keeps what a slow range wastes, on all ranks together, below twice its own time.
  if (own.allowance != Seconds::max()) allowance_ *= 2;
  for (size_t other = 0; other < ranks_.size() && !closing_; ++other) Allow(other, Seconds::max());
  // At the loop's end it stays usable, for what the policy will have learned of it.
  if (!closing_ || ledger_->busy(rank)) ledger_->WriteOff(rank);
  for (const Range lost : outcome.report.unfinished) {
    scheduler_->Free(lost);
    indices_done_ -= lost.size();
  }
  if (std::exchange(own.able, false) && worked && !closing_) Confine();

  Report& report = outcome_.report;
  for (size_t i = 0; i < outcome.report.devices.size(); ++i) {
    DeviceReport& device = report.devices[own.first_device + i];
    std::string name = std::move(device.name);
    device = outcome.report.devices[i];
    device.name = std::move(name);
    if (!own.contributes && outcome.report.failures.empty() && !why_unused.empty())
      device.left_out = why_unused;
  }
  for (const Failure& failure : outcome.report.failures)
    setbacks_.Note(own.first_device + failure.device, failure.indices,
                   Error(failure.what, failure.status));
  for (const std::string& note : outcome.report.notes)
    report.notes.push_back(fmt::format("rank {}: {}", rank, note));
  for (const Range range : outcome.uncertain) setbacks_.Doubt(range);
  if (!outcome_.trouble.any()) outcome_.trouble = outcome.trouble;
  outcome_.cancelled |= outcome.cancelled;
  const bool took_output = own.contributes && setting_.replica.HasWholeOutput();
  stopping_ |= outcome.trouble.any() || setbacks_.in_doubt() || took_output ||
               std::ranges::none_of(ranks_, &Rank::able);
}

std::vector<int> Dealer::Contributors() const {
  std::vector<int> ranks;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_[rank].contributes) ranks.push_back(static_cast<int>(rank));
  }
  return ranks;
}

void Dealer::Learn() {
  std::optional<LoopModel> model = scheduler_->Learned();
  if (!model || ranks_.size() > kMostModelDevices) return;
  model->loop = outcome_.report.name;
  setting_.runtime.models.Put(model_key_, std::move(*model));
}

Outcome Dealer::Conclude(const Trouble& late) {
  Report& report = outcome_.report;
  report.unfinished = scheduler_->loop().free;
  report.seconds = Now();
  if (!outcome_.trouble.any()) outcome_.trouble = late;
  if (!outcome_.trouble.any()) {
    try {
      setbacks_.ThrowUnlessFinished(outcome_.cancelled, setting_.loop.deadline);
      Learn();
    } catch (const LoopError& error) {
      outcome_ = {error.report(), error.uncertain(), {error.what(), error.status()}, true};
    }
  }
  if (trace_) trace_->End(report, report.seconds, outcome_.trouble.what);
  return std::move(outcome_);
}

}  // namespace clutil::detail::mpi
