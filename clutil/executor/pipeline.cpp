#include "executor/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "executor/piece_plan.hpp"
#include "launch/configs.hpp"

namespace clutil::detail {

/// A chunk whose pieces are under configuration.
struct Pipeline::ChunkInFlight {
  ChunkTask task;
  Range indices;
  bool handed_over = false;  // to the collector, which must then also conclude it
  ChunkFailure failure;
};

Pipeline::Pipeline(const Launch& launch, const DeviceAssignment& assignment, Tuner tuner)
    : tuner_(std::move(tuner)),
      config_(tuner_.tuning().best),
      bound_(launch, assignment, TargetFor(launch, assignment.device, config_).value()) {}

void Pipeline::Submit(ChunkTask task) noexcept {
  const Range indices = task.chunk.range;
  const auto flight = std::make_shared<ChunkInFlight>(ChunkInFlight{std::move(task), indices});
  try {
    Feed(flight);
  } catch (...) {
    NoteFailure(*flight, nullptr);
  }
  if (!flight->handed_over) return Conclude(*flight);
  bound_.queues().collector().Post([this, flight] {
    const DriverWatch::Scope scope = bound_.queues().watch().OpenScope();
    Conclude(*flight);
  });
}

void Pipeline::Feed(const std::shared_ptr<ChunkInFlight>& flight) {
  for (Range rest = flight->indices; !rest.empty();) {
    std::unique_lock lock(mutex_);
    if (flight->failure.any() || bound_.queues().watch().given_up()) return;
    const ChunkPart part = tuner_.Next(flight->indices, rest);
    lock.unlock();
    rest.begin = part.indices.end;
    if ((part.timed || part.config != config_) && !AwaitRoom(*flight, 1)) return;
    const auto begin = Clock::now();
    Prepare(flight->task, part.config);
    bound_.target().on_host() ? RunOnHost(*flight, part.indices) : FeedPieces(flight, part.indices);
    if (!part.timed || !AwaitRoom(*flight, 1)) continue;
    lock.lock();
    tuner_.EndPart(Clock::now() - begin);
  }
}

void Pipeline::Prepare(ChunkTask& task, const LaunchConfig& config) {
  if (config != config_) {
    bound_.Use(TargetFor(bound_.launch(), bound_.device(), config).value());
    config_ = config;
  }
  if (bound_.ready()) return;
  const Seconds start = task.stopwatch.Now();
  bound_.Open(task.stopwatch, task.chunk);
  task.chunk.setup += task.stopwatch.Now() - start;
}

void Pipeline::RunOnHost(ChunkInFlight& flight, Range indices) {
  const Seconds before = flight.task.chunk.kernel.busy;
  std::exception_ptr thrown = bound_.RunOnHost(indices, flight.task);
  const std::scoped_lock lock(mutex_);
  if (!thrown) tuner_.Ran(indices, flight.task.chunk.kernel.busy - before);
  flight.failure.thrown = std::move(thrown);
}

void Pipeline::FeedPieces(const std::shared_ptr<ChunkInFlight>& flight, Range indices) {
  QueueSet& queues = bound_.queues();
  queues.UseComputeUnits(flight->task.chunk.compute_units);
  for (Range rest = indices; !rest.empty() && AwaitRoom(*flight, bound_.depth());) {
    const PiecePlan cut = PlanPiece(bound_, rest, limit_.bytes());
    rest.begin = cut.indices.end;
    const auto exclusive = queues.Exclusive();
    auto piece = std::make_unique<Piece>(bound_, cut, flight->task.stopwatch);
    try {
      piece->Start();
    } catch (...) {
      return NoteFailure(*flight, piece.get());
    }
    const bool alone = flight->task.wait_here && cut.indices == indices && !flight->handed_over;
    if (alone || exclusive) {
      FinishHere(*flight, *piece);
      continue;
    }
    const std::scoped_lock lock(mutex_);
    queues.collector().Post(
        [this, flight, raw = piece.get()] { Collect(*flight, std::unique_ptr<Piece>(raw)); });
    std::ignore = piece.release();
    flight->handed_over = true;
    ++in_flight_;
  }
}

// Waits until fewer than `depth` pieces are in flight. Returns whether the chunk is worth feeding.
bool Pipeline::AwaitRoom(const ChunkInFlight& flight, size_t depth) {
  bool failed = false;
  bound_.queues().watch().Await([&] {
    std::unique_lock lock(mutex_);
    collected_.wait(lock, [&] { return in_flight_ < depth; });
    failed = flight.failure.any();
  });
  return !failed;
}

void Pipeline::Collect(ChunkInFlight& flight, std::unique_ptr<Piece> piece) {
  const DriverWatch::Scope scope = bound_.queues().watch().OpenScope();
  Finish(flight, *piece);
  idle_since_ = Clock::now();
  piece.reset();
  const std::scoped_lock lock(mutex_);
  --in_flight_;
  collected_.notify_one();
}

// A thread with several devices hears late of all but one, so their own times count for all.
void Pipeline::FinishHere(ChunkInFlight& flight, Piece& piece) {
  ChunkTask& task = flight.task;
  const bool one_of_several = task.meanwhile && piece.cut().indices == flight.indices;
  if (one_of_several) task.meanwhile();
  Finish(flight, piece);
  if (one_of_several)
    task.chunk.finished = std::max(task.chunk.kernel.end, task.chunk.download.end);
}

void Pipeline::Finish(ChunkInFlight& flight, Piece& piece) {
  try {
    piece.Await();
    flight.task.claim(piece.cut().indices);
    const Seconds before = flight.task.chunk.kernel.busy;
    piece.Commit(flight.task.chunk, idle_since_);
    limit_.Succeeded();
    const std::scoped_lock lock(mutex_);
    tuner_.Ran(piece.cut().indices, flight.task.chunk.kernel.busy - before);
  } catch (...) {
    NoteFailure(flight, &piece);
  }
}

// Called while an exception is being handled.
void Pipeline::NoteFailure(ChunkInFlight& flight, Piece* piece) {
  const Piece::Damage damage = piece != nullptr ? piece->Abort() : Piece::Damage{};
  if (bound_.queues().watch().given_up()) return;
  const std::scoped_lock lock(mutex_);
  ChunkFailure& failure = flight.failure;
  failure.ruined |= damage.ruined;
  if (damage.uncertain) Insert(failure.uncertain, piece->cut().indices);
  try {
    throw;
  } catch (const DriverError& fault) {
    if (!failure.fault) failure.fault = fault;
    if (!IsOutOfMemory(fault.status())) return;
    const bool divisible = piece && piece->cut().indices.size() > bound_.launch().loop().grain;
    failure.shrunk |= bound_.Economise();
    failure.shrunk |= divisible && limit_.Shrink(piece->cut().moved);
  } catch (const DataLost& loss) {
    failure.lost = loss;
  } catch (...) {
    if (!failure.thrown) failure.thrown = std::current_exception();
  }
}

void Pipeline::Conclude(ChunkInFlight& flight) const {
  if (bound_.queues().watch().given_up()) return;
  flight.task.done(flight.task.chunk, std::move(flight.failure));
}

}  // namespace clutil::detail
