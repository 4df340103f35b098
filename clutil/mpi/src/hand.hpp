#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "clutil/mpi/src/courier.hpp"
#include "clutil/mpi/src/replica.hpp"
#include "clutil/src/executor/errand.hpp"
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/launch/launch.hpp"
#include "clutil/src/range_set.hpp"

namespace clutil::detail::mpi {

/// One rank's part in a loop. It fetches the inputs of the ranges that the root deals it, supplies
/// those to one `Execution` on another thread, and sends the results back.
class Hand final : private Supply {
 public:
  struct Setting {
    Channel& channel;
    Courier& courier;
    const Replica& replica;
    const LoopSettings& loop;
    Stopwatch stopwatch;
    bool traced = false;
  };

  explicit Hand(const Setting& setting) : setting_(setting) {}

  /// Returns at once. With no launch, it takes no work.
  void Start(std::shared_ptr<const Launch> launch, RuntimeState& runtime, TaskThread& thread);
  void Hear(const Note& note);
  /// Passes on what the execution has done, and returns whether there was any.
  bool Advance();
  bool finished() const { return closed_ && left_; }
  bool contributes() const { return contributes_; }

 private:
  struct Stocked {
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
  std::vector<RangeSet> fetched_;  // by argument
  RangeSet returned_;
  Trouble trouble_;
  bool closed_ = false;
  bool left_ = false;
  bool contributes_ = false;
  bool aborted_ = false;  // on the execution's thread

  std::mutex mutex_;  // guards all below, which the execution shares
  std::deque<Stocked> stock_;
  std::vector<Stocked> running_;
  bool sold_out_ = false;
  Seconds allowance_ = Seconds::max();
  Seconds last_finish_{};
  std::vector<Note> done_;
  std::vector<ChunkRecord> chunks_;
  std::optional<Outcome> outcome_;
};

}  // namespace clutil::detail::mpi
