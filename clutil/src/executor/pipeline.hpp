#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "clutil/src/executor/bound_kernel.hpp"
#include "clutil/src/executor/piece.hpp"
#include "clutil/src/executor/piece_limit.hpp"
#include "clutil/src/executor/work.hpp"

namespace clutil::detail {

/// Feeds a launch's chunks to one device in pieces, several at once, so that its uploads, kernels
/// and downloads overlap and it never waits for the host.
class Pipeline {
 public:
  Pipeline(const Launch& launch, const Posting& posting) : bound_(launch, posting) {}

  /// Returns once the last piece is enqueued; the worker's collector does the rest.
  void Submit(Ticket ticket) noexcept;
  BoundKernel& bound() { return bound_; }

 private:
  struct Passage;

  void Open(Passage& passage);
  void Feed(const std::shared_ptr<Passage>& passage);
  bool AwaitRoom(const Passage& passage);
  void Collect(Passage& passage, std::unique_ptr<Piece> piece);
  void Finish(Passage& passage, Piece& piece);
  void NoteFailure(Passage& passage, Piece* piece);
  void Conclude(Passage& passage) const;

  BoundKernel bound_;
  PieceLimit limit_;
  Clock::time_point idle_since_;
  std::mutex mutex_;  // guards `in_flight_` and each passage's mishap
  std::condition_variable collected_;
  size_t in_flight_ = 0;
};

}  // namespace clutil::detail
