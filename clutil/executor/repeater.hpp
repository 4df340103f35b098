#pragma once

#include <array>
#include <list>
#include <memory>
#include <optional>
#include <span>

#include "executor/loop_context.hpp"
#include "executor/piece.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::detail {

/// Runs the chunks of a finished loop again, with all that they need kept ready: queues, buffers,
/// and kernels with their arguments set. It asks no policy and wakes no thread.
class Repeater {
 public:
  /// Whether each chunk seems to have worked in place, and the calling thread can keep all of them
  /// going. Only then does a call move nothing, and is there no device that could be given up.
  static bool Suits(const Launch& launch, std::span<const ChunkRecord> chunks,
                    const RuntimeState& runtime);

  /// The rest is what the loop has left. The launch and the runtime outlive this object.
  Repeater(const Launch& launch, RuntimeState& runtime, std::span<const ChunkRecord> chunks,
           Report report, Repeats left);

  const LoopModel& model() const { return *left_.model; }
  /// Runs the launch, with the scalars of `arguments` unless that is empty, and adds its times to
  /// `repeats`. Returns nothing if the call is left to an `Execution`, which finds in `repeats`
  /// what has begun.
  std::optional<Report> Run(std::span<const Argument> arguments, Stopwatch stopwatch,
                            Repeats& repeats);
  /// Has the model learn from a typical repeat instead of the loop, which found the host's caches
  /// cold and took longer to hand its chunks over.
  void Teach() const;

 private:
  // The latest repeats, of which the median is typical.
  static constexpr size_t kTimedRepeats = 9;

  struct Share {
    ChunkRecord planned;
    ChunkRecord chunk{};
    std::array<ChunkRecord, kTimedRepeats> timed{};
    ChunkFailure failure{};
    bool started = false;
    DeviceResources::Lease queues{};
    std::optional<BoundKernel> bound{};
    std::optional<Piece> piece{};
  };

  bool CanRun() const;
  bool Bind(Share& share);
  bool Start(Share& share, std::span<const Argument> arguments);
  bool Finish(Share& share) const;
  static void NoteFailure(Share& share);
  Report Conclude(Repeats& repeats);

  const Launch& launch_;
  RuntimeState& runtime_;
  const Report report_;
  const Repeats left_;
  std::array<Seconds, kTimedRepeats> times_{};
  size_t repeats_ = 0;
  Stopwatch stopwatch_;
  std::list<Share> shares_;     // a synchronous device's is the last
  bool other_scalars_ = false;  // the kernels have them, and not the launch's
};

}  // namespace clutil::detail
