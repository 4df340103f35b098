#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "clutil/src/executor/bound_kernel.hpp"
#include "clutil/src/executor/piece.hpp"
#include "clutil/src/executor/piece_limit.hpp"
#include "clutil/src/executor/work.hpp"
#include "scheduler/src/tuner.hpp"

namespace clutil::detail {

/// Feeds a launch's chunks to one device in pieces, several at once, so that its uploads, kernels
/// and downloads overlap and it never waits for the host.
class Pipeline {
 public:
  /// The tuner's best way must be one that the device can run.
  Pipeline(const Launch& launch, const Posting& posting, Tuner tuner);

  /// Returns once the last piece is enqueued; the worker's collector does the rest.
  void Submit(Ticket ticket) noexcept;
  BoundKernel& bound() { return bound_; }
  /// With no chunk in flight.
  const Tuner& tuner() const { return tuner_; }

 private:
  struct Passage;

  void Feed(const std::shared_ptr<Passage>& passage);
  void Prepare(Ticket& ticket, const Way& way);
  void RunOnHost(Passage& passage, Range indices);
  void FeedPieces(const std::shared_ptr<Passage>& passage, Range indices);
  bool AwaitRoom(const Passage& passage, size_t depth);
  void Collect(Passage& passage, std::unique_ptr<Piece> piece);
  void Finish(Passage& passage, Piece& piece);
  void NoteFailure(Passage& passage, Piece* piece);
  void Conclude(Passage& passage) const;

  Tuner tuner_;
  Way way_;
  BoundKernel bound_;
  PieceLimit limit_;
  Clock::time_point idle_since_;
  std::mutex mutex_;  // guards `tuner_`, `in_flight_` and each passage's mishap
  std::condition_variable collected_;
  size_t in_flight_ = 0;
};

}  // namespace clutil::detail
