#include "clutil/src/executor/pipeline.hpp"

#include <fmt/core.h>

#include <utility>

#include "clutil/src/executor/cut.hpp"

namespace clutil::detail {

/// A chunk whose pieces are under way. The feeder and the collector each have their own error.
struct Pipeline::Passage {
  Ticket ticket;
  Range indices;
  bool handed_over = false;  // to the collector, which must then also conclude it
  std::exception_ptr feed_error;
  std::exception_ptr collect_error;
};

void Pipeline::Submit(Ticket ticket) noexcept {
  const Range indices = ticket.chunk.range;
  const auto passage = std::make_shared<Passage>(Passage{std::move(ticket), indices});
  try {
    Open(passage->ticket);
    Feed(passage);
  } catch (...) {
    passage->feed_error = std::current_exception();
  }
  if (passage->handed_over) {
    bound_.worker().collector().Post([this, passage] { Conclude(*passage); });
  } else {
    Conclude(*passage);
  }
}

void Pipeline::Open(Ticket& ticket) {
  if (!std::exchange(opened_, true)) {
    try {
      const Seconds start = ticket.stopwatch.Now();
      bound_.Open(ticket.stopwatch, ticket.chunk);
      ticket.chunk.setup = ticket.stopwatch.Now() - start;
    } catch (...) {
      cannot_open_ = std::current_exception();
    }
  }
  if (cannot_open_) std::rethrow_exception(cannot_open_);
}

void Pipeline::Feed(const std::shared_ptr<Passage>& passage) {
  Worker& worker = bound_.worker();
  worker.UseComputeUnits(passage->ticket.chunk.compute_units);
  for (Range rest = passage->indices; !rest.empty();) {
    {
      std::unique_lock lock(mutex_);
      collected_.wait(lock, [&] { return in_flight_ < kPipelineDepth; });
    }
    const Cut cut = CutPiece(bound_, rest);
    rest.begin = cut.indices.end;
    const auto exclusive = worker.pool().Exclusive();
    auto piece = std::make_unique<Piece>(bound_, cut, passage->ticket.stopwatch);
    piece->Start();

    const bool alone = passage->ticket.wait_here && cut.indices == passage->indices;
    if (alone || exclusive) {
      piece->Finish(passage->ticket.chunk, idle_since_);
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

void Pipeline::Collect(Passage& passage, std::unique_ptr<Piece> piece) {
  try {
    piece->Finish(passage.ticket.chunk, idle_since_);
  } catch (...) {
    if (!passage.collect_error) passage.collect_error = std::current_exception();
  }
  idle_since_ = Clock::now();
  piece.reset();
  const std::scoped_lock lock(mutex_);
  --in_flight_;
  collected_.notify_one();
}

void Pipeline::Conclude(Passage& passage) const {
  std::exception_ptr error = std::exchange(passage.collect_error, nullptr);
  if (std::exception_ptr early = std::exchange(passage.feed_error, nullptr); !error) error = early;
  try {
    if (error) std::rethrow_exception(error);
  } catch (const Error& cause) {
    error = std::make_exception_ptr(
        Error(fmt::format("{} failed on indices [{}, {}) of kernel {}: {}",
                          bound_.worker().pool().device().info().name, passage.indices.begin,
                          passage.indices.end, bound_.launch().kernel().name(), cause.what()),
              cause.status()));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the user's own exceptions pass unchanged
  }
  passage.ticket.done(passage.ticket.chunk, std::move(error));
}

}  // namespace clutil::detail
