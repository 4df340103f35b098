#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "executor/bound_kernel.hpp"
#include "executor/piece.hpp"
#include "executor/piece_limit.hpp"
#include "executor/work.hpp"
#include "scheduler/tuner.hpp"

namespace clutil::detail {

/// Feeds a launch's chunks to one device in pieces, several at once, so that its uploads, kernels
/// and downloads overlap and it never waits for the host.
class Pipeline {
 public:
  /// The tuner's best configuration must be one that the device can run.
  Pipeline(const Launch& launch, const DeviceAssignment& assignment, Tuner tuner);

  /// Returns once the last piece is enqueued; the collector does the rest.
  void Submit(ChunkTask task) noexcept;
  BoundKernel& bound() { return bound_; }
  /// With no chunk in flight.
  const Tuner& tuner() const { return tuner_; }

 private:
  struct ChunkInFlight;

  void Feed(const std::shared_ptr<ChunkInFlight>& flight);
  void Prepare(ChunkTask& task, const LaunchConfig& config);
  void RunOnHost(ChunkInFlight& flight, Range indices);
  void FeedPieces(const std::shared_ptr<ChunkInFlight>& flight, Range indices);
  bool AwaitRoom(const ChunkInFlight& flight, size_t depth);
  void Collect(ChunkInFlight& flight, std::unique_ptr<Piece> piece);
  void FinishHere(ChunkInFlight& flight, Piece& piece);
  void Finish(ChunkInFlight& flight, Piece& piece);
  void NoteFailure(ChunkInFlight& flight, Piece* piece);
  void Conclude(ChunkInFlight& flight) const;

  Tuner tuner_;
  LaunchConfig config_;
  BoundKernel bound_;
  PieceLimit limit_;
  Clock::time_point idle_since_;
  std::mutex mutex_;  // guards `tuner_`, `in_flight_` and each chunk's failure
  std::condition_variable collected_;
  size_t in_flight_ = 0;
};

}  // namespace clutil::detail
