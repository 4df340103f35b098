#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "executor/loop_context.hpp"
#include "launch/launch.hpp"
#include "mpi/message_exchange.hpp"
#include "mpi/replica.hpp"
#include "scheduler/range_set.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail::mpi {

/// One rank's part in a loop. It fetches the inputs of the ranges that the root assigns it,
/// supplies those to one `Execution` on another thread, and sends the results back.
class RankWorker final : private WorkSource {
 public:
  struct Setting {
    Channel& channel;
    MessageExchange& exchange;
    const Replica& replica;
    const LoopSettings& loop;
    Stopwatch stopwatch;
    bool traced = false;
  };

  explicit RankWorker(const Setting& setting) : setting_(setting) {}

  /// Returns at once. With no launch, it takes no work.
  void Start(std::shared_ptr<const Launch> launch, RuntimeState& runtime, TaskQueue& thread);
  void Receive(const Note& note);
  /// Passes on what the execution has done, and returns whether there was any.
  bool Advance();
  bool finished() const { return closed_ && left_; }
  bool contributes() const { return contributes_; }

 private:
  struct Received {
    Range range;
    Seconds since;
  };

  std::optional<Range> Take() override;
  bool Exhausted() override;
  void Finished(Range range) override;
  Seconds Allowance() override;
  void Abort() override { aborted_ = true; }

  Outcome Execute(RuntimeState& runtime) noexcept;
  void Fetch(Range range);
  void Return(Note done);
  void Leave(Outcome outcome);
  template <class Action>
  void Attempt(const Action& action);

  const Setting setting_;
  std::shared_ptr<const Launch> launch_;
  std::stop_source cancel_;
  WakeEvent wake_event_;
  std::vector<RangeSet> fetched_;  // by argument
  RangeSet returned_;
  RankError error_;
  bool closed_ = false;
  bool left_ = false;
  bool contributes_ = false;
  bool aborted_ = false;  // on the execution's thread

  std::mutex mutex_;  // guards all below, which the execution shares
  std::deque<Received> inbox_;
  std::vector<Received> running_;
  bool no_more_ = false;
  Seconds allowance_ = Seconds::max();
  Seconds last_finish_{};
  std::vector<Note> done_;
  std::vector<ChunkRecord> chunks_;
  std::optional<Outcome> outcome_;
};

}  // namespace clutil::detail::mpi
