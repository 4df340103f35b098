#include "clutil/src/executor/pipeline.hpp"

#include <utility>

#include "clutil/src/executor/cut.hpp"
#include "clutil/src/launch/ways.hpp"

namespace clutil::detail {

/// A chunk whose pieces are under way.
struct Pipeline::Passage {
  Ticket ticket;
  Range indices;
  bool handed_over = false;  // to the collector, which must then also conclude it
  Mishap mishap;
};

Pipeline::Pipeline(const Launch& launch, const Posting& posting, Tuner tuner)
    : tuner_(std::move(tuner)),
      way_(tuner_.tuning().best),
      bound_(launch, posting, TargetFor(launch, posting.device, way_).value()) {}

void Pipeline::Submit(Ticket ticket) noexcept {
  const Range indices = ticket.chunk.range;
  const auto passage = std::make_shared<Passage>(Passage{std::move(ticket), indices});
  try {
    Feed(passage);
  } catch (...) {
    NoteFailure(*passage, nullptr);
  }
  if (!passage->handed_over) return Conclude(*passage);
  bound_.worker().collector().Post([this, passage] {
    const Tether::Grip grip = bound_.worker().tether().Hold();
    Conclude(*passage);
  });
}

void Pipeline::Feed(const std::shared_ptr<Passage>& passage) {
  for (Range rest = passage->indices; !rest.empty();) {
    std::unique_lock lock(mutex_);
    if (passage->mishap.any() || bound_.worker().tether().cut()) return;
    const Leg leg = tuner_.Next(passage->indices, rest);
    lock.unlock();
    rest.begin = leg.indices.end;
    if ((leg.timed || leg.way != way_) && !AwaitRoom(*passage, 1)) return;
    const auto begin = Clock::now();
    Prepare(passage->ticket, leg.way);
    bound_.target().on_host() ? RunOnHost(*passage, leg.indices) : FeedPieces(passage, leg.indices);
    if (!leg.timed || !AwaitRoom(*passage, 1)) continue;
    lock.lock();
    tuner_.EndLeg(Clock::now() - begin);
  }
}

void Pipeline::Prepare(Ticket& ticket, const Way& way) {
  if (way != way_) {
    bound_.Use(TargetFor(bound_.launch(), bound_.device(), way).value());
    way_ = way;
  }
  if (bound_.ready()) return;
  const Seconds start = ticket.stopwatch.Now();
  bound_.Open(ticket.stopwatch, ticket.chunk);
  ticket.chunk.setup += ticket.stopwatch.Now() - start;
}

void Pipeline::RunOnHost(Passage& passage, Range indices) {
  const Seconds before = passage.ticket.chunk.kernel.busy;
  std::exception_ptr thrown = bound_.RunOnHost(indices, passage.ticket);
  const std::scoped_lock lock(mutex_);
  if (!thrown) tuner_.Ran(indices, passage.ticket.chunk.kernel.busy - before);
  passage.mishap.thrown = std::move(thrown);
}

void Pipeline::FeedPieces(const std::shared_ptr<Passage>& passage, Range indices) {
  Worker& worker = bound_.worker();
  worker.UseComputeUnits(passage->ticket.chunk.compute_units);
  for (Range rest = indices; !rest.empty() && AwaitRoom(*passage, kPipelineDepth);) {
    const Cut cut = CutPiece(bound_, rest, limit_.bytes());
    rest.begin = cut.indices.end;
    const auto exclusive = worker.Exclusive();
    auto piece = std::make_unique<Piece>(bound_, cut, passage->ticket.stopwatch);
    try {
      piece->Start();
    } catch (...) {
      return NoteFailure(*passage, piece.get());
    }
    const bool alone = passage->ticket.wait_here && cut.indices == indices && !passage->handed_over;
    if (alone || exclusive) {
      Finish(*passage, *piece);
      continue;
    }
    const std::scoped_lock lock(mutex_);
    worker.collector().Post(
        [this, passage, raw = piece.get()] { Collect(*passage, std::unique_ptr<Piece>(raw)); });
    std::ignore = piece.release();
    passage->handed_over = true;
    ++in_flight_;
  }
}

// Waits until fewer than `depth` pieces are in flight. Returns whether the chunk is worth feeding.
bool Pipeline::AwaitRoom(const Passage& passage, size_t depth) {
  bool failed = false;
  bound_.worker().tether().Await([&] {
    std::unique_lock lock(mutex_);
    collected_.wait(lock, [&] { return in_flight_ < depth; });
    failed = passage.mishap.any();
  });
  return !failed;
}

void Pipeline::Collect(Passage& passage, std::unique_ptr<Piece> piece) {
  const Tether::Grip grip = bound_.worker().tether().Hold();
  Finish(passage, *piece);
  idle_since_ = Clock::now();
  piece.reset();
  const std::scoped_lock lock(mutex_);
  --in_flight_;
  collected_.notify_one();
}

void Pipeline::Finish(Passage& passage, Piece& piece) {
  try {
    piece.Await();
    passage.ticket.claim(piece.cut().indices);
    const Seconds before = passage.ticket.chunk.kernel.busy;
    piece.Commit(passage.ticket.chunk, idle_since_);
    limit_.Succeeded();
    const std::scoped_lock lock(mutex_);
    tuner_.Ran(piece.cut().indices, passage.ticket.chunk.kernel.busy - before);
  } catch (...) {
    NoteFailure(passage, &piece);
  }
}

// Called while an exception is being handled.
void Pipeline::NoteFailure(Passage& passage, Piece* piece) {
  const Piece::Damage damage = piece != nullptr ? piece->Abort() : Piece::Damage{};
  if (bound_.worker().tether().cut()) return;
  const std::scoped_lock lock(mutex_);
  Mishap& mishap = passage.mishap;
  mishap.ruined |= damage.ruined;
  if (damage.uncertain) mishap.uncertain.push_back(piece->cut().indices);
  try {
    throw;
  } catch (const DriverError& fault) {
    if (!mishap.fault) mishap.fault = fault;
    if (!IsOutOfMemory(fault.status())) return;
    const bool divisible = piece && piece->cut().indices.size() > bound_.launch().loop().grain;
    mishap.shrunk |= bound_.Economise();
    mishap.shrunk |= divisible && limit_.Shrink(piece->cut().moved);
  } catch (...) {
    if (!mishap.thrown) mishap.thrown = std::current_exception();
  }
}

void Pipeline::Conclude(Passage& passage) const {
  if (bound_.worker().tether().cut()) return;
  passage.ticket.done(passage.ticket.chunk, std::move(passage.mishap));
}

}  // namespace clutil::detail
