#include "mpi/rank_worker.hpp"

#include <algorithm>
#include <utility>

#include "api/run_loop.hpp"

namespace clutil::detail::mpi {

using Kind = Note::Kind;

// Runs code that may call the user's `Mapped` functions.
template <class Action>
void RankWorker::Attempt(const Action& action) {
  try {
    action();
  } catch (...) {
    if (!error_.any()) error_ = RankError::Current(setting_.channel.rank());
    cancel_.request_stop();
  }
}

void RankWorker::Start(std::shared_ptr<const Launch> launch, RuntimeState& runtime,
                       TaskQueue& thread) {
  launch_ = std::move(launch);
  if (!launch_) return Leave({});
  fetched_.resize(launch_->arguments().size());
  thread.Post([this, &runtime] {
    Outcome outcome = Execute(runtime);
    const std::scoped_lock lock(mutex_);
    outcome_ = std::move(outcome);
    setting_.channel.Wake();
  });
}

Outcome RankWorker::Execute(RuntimeState& runtime) noexcept {
  try {
    // The loop's own policy assigns to ranks. Only `pina` can do without knowing its whole range.
    LoopSettings settings = setting_.loop;
    settings.policy = PinaPolicy();
    settings.on_progress = nullptr;
    settings.stop = {};
    LoopContext context{.source = this, .wake_event = &wake_event_, .cancel = cancel_.get_token()};
    context.observer = [this](const ChunkRecord& chunk) {
      const std::scoped_lock lock(mutex_);
      if (setting_.traced) chunks_.push_back(chunk);
    };
    return {RunLaunch(runtime, settings, launch_, context, setting_.stopwatch)};
  } catch (const LoopError& error) {
    if (aborted_) return {.error = RankError::Current(setting_.channel.rank())};  // another loop's
    return {error.report(), error.uncertain()};
  } catch (...) {
    return {.error = RankError::Current(setting_.channel.rank())};
  }
}

void RankWorker::Receive(const Note& note) {
  if (note.kind == Kind::kTake) {
    if (!left_) Attempt([&] { Fetch(note.range); });
    return;
  }
  if (note.kind == Kind::kAllow) {
    const std::scoped_lock lock(mutex_);
    allowance_ = note.time;
    return;
  }
  closed_ = true;
  if (note.kind == Kind::kCancel) cancel_.request_stop();
  const std::scoped_lock lock(mutex_);
  no_more_ = true;
  wake_event_.Notify();
}

void RankWorker::Fetch(Range range) {
  Note want{Kind::kWant, range};
  for (const SlicedArray& array : launch_->arrays()) {
    if (!array.read() || array.whole() || !setting_.replica.Lacks(array.plan().parameters.front()))
      continue;
    RangeSet& fetched = fetched_[array.index()];
    const RangeSet lacking = Difference(array.Touched(range), fetched);
    for (const Range part : lacking) want.slices.push_back({array.index(), part});
    fetched = Union(fetched, lacking);
  }
  if (!want.slices.empty()) setting_.exchange.Tell(kRoot, want);
  setting_.exchange.Receive(kRoot, setting_.replica.Locate(want.slices), [this, range] {
    const std::scoped_lock lock(mutex_);
    inbox_.push_back({range, setting_.stopwatch.Now()});
    wake_event_.Notify();
  });
}

std::optional<Range> RankWorker::Take() {
  const std::scoped_lock lock(mutex_);
  if (inbox_.empty()) return std::nullopt;
  running_.push_back(inbox_.front());
  inbox_.pop_front();
  return running_.back().range;
}

// The root closes only once all its ranges are done, so none is in stock.
bool RankWorker::Exhausted() {
  const std::scoped_lock lock(mutex_);
  return no_more_;
}

Seconds RankWorker::Allowance() {
  const std::scoped_lock lock(mutex_);
  return allowance_;
}

// Ranges overlap on the devices, so each is charged the time since the last one ended.
void RankWorker::Finished(Range range) {
  const std::scoped_lock lock(mutex_);
  const auto running = std::ranges::find(running_, range, &Received::range);
  const Seconds now = setting_.stopwatch.Now();
  const Seconds busy = now - std::max(running->since, std::exchange(last_finish_, now));
  running_.erase(running);
  done_.push_back({Kind::kDone, range, range, busy, {}, std::exchange(chunks_, {})});
  setting_.channel.Wake();
}

bool RankWorker::Advance() {
  if (setting_.loop.stop.stop_requested()) cancel_.request_stop();
  std::unique_lock lock(mutex_);
  std::vector<Note> done = std::exchange(done_, {});
  std::optional<Outcome> outcome = std::exchange(outcome_, {});
  lock.unlock();
  for (Note& note : done) Attempt([&] { Return(std::move(note)); });
  if (outcome) Leave(*outcome);
  return !done.empty() || outcome;
}

void RankWorker::Return(Note done) {
  for (const SlicedArray& array : launch_->arrays()) {
    if (array.whole() || setting_.channel.root()) continue;
    for (const Range part : array.Writes(done.part)) done.slices.push_back({array.index(), part});
  }
  Insert(returned_, done.part);
  setting_.exchange.Tell(kRoot, done);
  setting_.exchange.Send(kRoot, setting_.replica.Locate(done.slices), nullptr);
}

// The execution has ended, so nothing is shared any more.
void RankWorker::Leave(Outcome outcome) {
  const RangeSet undone = Union(outcome.report.unfinished, outcome.uncertain);
  // What is half done in this rank's copy has had no effect on the root's.
  const bool shows = setting_.replica.HasLateResults() || (launch_ && launch_->has_effects());
  if (!setting_.channel.root() && !shows) outcome.uncertain.clear();
  for (const Received& running : running_) {
    for (const Range part : Difference({running.range}, undone)) {
      if (!outcome.error.any()) Attempt([&] { Return({Kind::kDone, running.range, part}); });
    }
  }
  outcome.report.unfinished = Intersection(undone, returned_);
  if (error_.any()) outcome.error = error_;
  outcome.cancelled = setting_.loop.stop.stop_requested();
  outcome.contributes = contributes_ = std::ranges::any_of(
      outcome.report.devices, [](const DeviceReport& device) { return device.items > 0; });
  setting_.exchange.Tell(kRoot, {.kind = Kind::kLeave, .chunks = chunks_, .outcome = {outcome}});
  left_ = true;
}

}  // namespace clutil::detail::mpi
