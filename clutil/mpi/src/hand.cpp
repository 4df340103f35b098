#include "clutil/mpi/src/hand.hpp"

#include <algorithm>
#include <utility>

#include "clutil/src/forms.hpp"

namespace clutil::detail::mpi {

using Kind = Note::Kind;

// Runs code that may call the user's `Mapped` functions.
template <class Action>
void Hand::Attempt(const Action& action) {
  try {
    action();
  } catch (...) {
    if (!trouble_.any()) trouble_ = Trouble::Current(setting_.channel.rank());
    cancel_.request_stop();
  }
}

void Hand::Start(std::shared_ptr<const Launch> launch, RuntimeState& runtime, TaskThread& thread) {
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

Outcome Hand::Execute(RuntimeState& runtime) noexcept {
  try {
    // The loop's own policy deals to ranks. Only `pina` can do without knowing its whole range.
    LoopSettings settings = setting_.loop;
    settings.policy = PinaPolicy();
    settings.on_progress = nullptr;
    settings.stop = {};
    Errand errand{.cancel = cancel_.get_token(), .supply = this};
    errand.observer = [this](const ChunkRecord& chunk) {
      const std::scoped_lock lock(mutex_);
      if (setting_.traced) chunks_.push_back(chunk);
    };
    const std::stop_callback wake(errand.cancel, [this] { bell().Ring(); });
    return {RunLaunch(runtime, settings, launch_, errand, setting_.stopwatch)};
  } catch (const LoopError& error) {
    if (aborted_) return {.trouble = Trouble::Current(setting_.channel.rank())};  // another loop's
    return {error.report(), error.uncertain()};
  } catch (...) {
    return {.trouble = Trouble::Current(setting_.channel.rank())};
  }
}

void Hand::Hear(const Note& note) {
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
  sold_out_ = true;
  bell().Ring();
}

void Hand::Fetch(Range range) {
  Note want{Kind::kWant, range};
  for (const SlicedArray& array : launch_->arrays()) {
    if (!array.read() || array.whole() || !setting_.replica.Lacks(array.index())) continue;
    const Range bytes = array.Bytes(range);
    for (const Range part : RangeSet(bytes) - fetched_[array.index()])
      want.slices.push_back({array.index(), part});
    fetched_[array.index()].add(bytes);
  }
  if (!want.slices.empty()) setting_.courier.Tell(kRoot, want);
  setting_.courier.Receive(kRoot, setting_.replica.Locate(want.slices), [this, range] {
    const std::scoped_lock lock(mutex_);
    stock_.push_back({range, setting_.stopwatch.Now()});
    bell().Ring();
  });
}

std::optional<Range> Hand::Take() {
  const std::scoped_lock lock(mutex_);
  if (stock_.empty()) return std::nullopt;
  running_.push_back(stock_.front());
  stock_.pop_front();
  return running_.back().range;
}

// The root closes only once all its ranges are done, so none is in stock.
bool Hand::Exhausted() {
  const std::scoped_lock lock(mutex_);
  return sold_out_;
}

Seconds Hand::Allowance() {
  const std::scoped_lock lock(mutex_);
  return allowance_;
}

// Ranges overlap on the devices, so each is charged the time since the last one ended.
void Hand::Finished(Range range) {
  const std::scoped_lock lock(mutex_);
  const auto running = std::ranges::find(running_, range, &Stocked::range);
  const Seconds now = setting_.stopwatch.Now();
  const Seconds busy = now - std::max(running->since, std::exchange(last_finish_, now));
  running_.erase(running);
  done_.push_back({Kind::kDone, range, range, busy, {}, std::exchange(chunks_, {})});
  setting_.channel.Wake();
}

bool Hand::Advance() {
  if (setting_.loop.stop.stop_requested()) cancel_.request_stop();
  std::unique_lock lock(mutex_);
  std::vector<Note> done = std::exchange(done_, {});
  std::optional<Outcome> outcome = std::exchange(outcome_, {});
  lock.unlock();
  for (Note& note : done) Attempt([&] { Return(std::move(note)); });
  if (outcome) Leave(*outcome);
  return !done.empty() || outcome;
}

void Hand::Return(Note done) {
  for (const SlicedArray& array : launch_->arrays()) {
    if (array.written() && !array.whole() && !setting_.channel.root())
      done.slices.push_back({array.index(), array.Bytes(done.part)});
  }
  returned_.add(done.part);
  setting_.courier.Tell(kRoot, done);
  setting_.courier.Send(kRoot, setting_.replica.Locate(done.slices), nullptr);
}

// The execution has ended, so nothing is shared any more.
void Hand::Leave(Outcome outcome) {
  RangeSet undone;
  for (const Range range : outcome.report.unfinished) undone.add(range);
  for (const Range range : outcome.uncertain) undone.add(range);
  // What is half done in this rank's copy has had no effect on the root's.
  if (!setting_.channel.root() && !setting_.replica.HasLateResults()) outcome.uncertain.clear();
  for (const Stocked& running : running_) {
    for (const Range part : RangeSet(running.range) - undone) {
      if (!outcome.trouble.any()) Attempt([&] { Return({Kind::kDone, running.range, part}); });
    }
  }
  undone &= returned_;
  outcome.report.unfinished.assign(undone.begin(), undone.end());
  if (trouble_.any()) outcome.trouble = trouble_;
  outcome.cancelled = setting_.loop.stop.stop_requested();
  outcome.contributes = contributes_ = std::ranges::any_of(
      outcome.report.devices, [](const DeviceReport& device) { return device.items > 0; });
  setting_.courier.Tell(kRoot, {.kind = Kind::kLeave, .chunks = chunks_, .outcome = {outcome}});
  left_ = true;
}

}  // namespace clutil::detail::mpi
