#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/mpi/src/courier.hpp"
#include "clutil/mpi/src/replica.hpp"
#include "clutil/src/executor/setbacks.hpp"
#include "clutil/src/executor/stopwatch.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/program/logical_kernel.hpp"
#include "clutil/src/runtime_state.hpp"
#include "clutil/src/trace/loop_trace.hpp"
#include "scheduler/src/ledger.hpp"

namespace clutil::detail::mpi {

/// The root's part in a loop. To its scheduler each rank is a device, whose uploads and downloads
/// are messages.
class Dealer {
 public:
  struct Setting {
    Courier& courier;
    const Replica& replica;
    RuntimeState& runtime;
    const LoopSettings& loop;
    const LogicalKernel& kernel;
    Stopwatch stopwatch;
  };

  Dealer(const Setting& setting, std::span<const Offer> offers, uint64_t grain,
         std::vector<std::string> notes);

  void Hear(int rank, const Note& note);
  /// Deals what is due, and returns whether that was anything.
  bool Advance();
  bool finished() const { return staying_ == 0; }

  /// Those with late results, in order.
  std::vector<int> Contributors() const;
  /// `late` is what went wrong in collecting those.
  Outcome Conclude(const Trouble& late);

 private:
  struct Rank {
    std::string name;
    size_t first_device = 0;  // in the report
    bool able = false;
    bool closed = false;
    bool contributes = false;
    Seconds allowance = Seconds::max();  // as it was last told
    Seconds sent{};                      // when its last upload and download ended
    Seconds received{};
    std::map<uint64_t, ChunkRecord> chunks{};  // in flight, by their first index
  };

  LoopState Introduce(std::span<const Offer> offers, uint64_t grain);
  void Confine();
  void Watch();
  void Allow(size_t rank, Seconds silence);
  bool Deal();
  void Serve(size_t rank, const Note& want);
  void Accept(size_t rank, const Note& done, Seconds announced);
  void Dismiss(size_t rank, const Outcome& outcome);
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
  Setbacks setbacks_{outcome_.report};
  std::shared_ptr<const LoopModel> prior_;
  std::optional<Scheduler> scheduler_;
  std::optional<Ledger> ledger_;
  std::optional<LoopTrace> trace_;
  Seconds allowance_;  // for a silent rank, while another is idle
  Seconds next_watch_{};
  bool stirred_ = true;  // since the scheduler was last asked
  bool stopping_ = false;
  bool closing_ = false;
  uint64_t indices_done_ = 0;
  uint64_t indices_reported_ = 0;
};

}  // namespace clutil::detail::mpi
