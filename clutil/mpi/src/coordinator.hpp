#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/runtime_state.hpp"
#include "mpi/message_exchange.hpp"
#include "mpi/replica.hpp"
#include "program/geometry.hpp"
#include "program/logical_kernel.hpp"
#include "report/failure_log.hpp"
#include "report/loop_trace.hpp"
#include "scheduler/loop_controller.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail::mpi {

/// The root's part in a loop. To its `LoopController` each rank is a device, whose uploads and
/// downloads are messages.
class Coordinator final : private LoopDriver {
 public:
  struct Setting {
    MessageExchange& exchange;
    const Replica& replica;
    RuntimeState& runtime;
    const LoopSettings& loop;
    const LogicalKernel& kernel;
    Stopwatch stopwatch;
  };

  Coordinator(const Setting& setting, std::span<const Offer> offers, uint64_t grain,
              std::vector<std::string> notes);

  void Receive(int rank, const Note& note);
  /// Assigns what is due, and returns whether that was anything.
  bool Advance();
  bool finished() const { return staying_ == 0; }

  /// Those with late results, in order.
  std::vector<int> Contributors() const;
  /// `late` is what went wrong in collecting those.
  Outcome Conclude(const RankError& late);

 private:
  struct Rank {
    std::string name;
    size_t first_device = 0;  // in the report
    bool closed = false;
    bool contributes = false;
    Seconds allowance = Seconds::max();  // as it was last told
    Seconds sent{};                      // when its last upload and download ended
    Seconds received{};
    std::map<uint64_t, ChunkRecord> chunks{};  // in flight, by their first index
  };

  LoopState Introduce(std::span<const Offer> offers, uint64_t grain);
  bool Run(const Order& order) override;
  // A rank cannot be left behind, as MPI may still write what it sends. It leaves by itself.
  bool GiveUp(size_t /*lane*/) override { return false; }
  bool Exposed(size_t /*lane*/) const override { return true; }
  void Watch();
  void Allow(size_t rank, Seconds silence);
  bool Assign();
  void Serve(size_t rank, const Note& want);
  void Accept(size_t rank, const Note& done, Seconds announced);
  void RankLeft(size_t rank, const Outcome& outcome);
  void Close(size_t rank);
  void Learn();
  template <class Action>
  void Attempt(const Action& action);
  Seconds Now() const { return setting_.stopwatch.Now(); }

  const Setting setting_;
  const std::string model_key_;
  std::vector<Rank> ranks_;
  size_t staying_;
  Outcome outcome_;
  FailureLog failure_log_{outcome_.report};
  std::shared_ptr<const LoopModel> prior_;
  std::optional<LoopController> controller_;
  std::optional<LoopTrace> trace_;
  Seconds allowance_;  // for a silent rank, while another is idle
  Seconds next_watch_{};
  bool changed_ = true;  // since the scheduler was last asked
  bool closing_ = false;
  uint64_t indices_reported_ = 0;
};

}  // namespace clutil::detail::mpi
