#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

inline constexpr size_t kPriorities = 3;

/// A client as the arbiter knows it.
struct Account {
  double weight = 1;
  size_t priority = 1;  ///< Below `kPriorities`; the higher goes first.
  Seconds period{};     ///< Of its rate target; 0 if it has none.
  Seconds used{};       ///< The device time that it has had.

  /// By device, the time that it has had over its weight. The least goes first.
  std::vector<Seconds> tags{};
  size_t flows = 0;
  Seconds last_active = Seconds::min();
};

/// A running loop as the arbiter knows it.
struct Flow {
  struct Place {
    bool waiting = false;
    size_t turns = 0;  ///< Chunks in flight, and the one that is being chosen.
  };

  Account* account;
  Seconds order{};  ///< Of one client's loops, the least goes first.
  Seconds used{};
  std::vector<Place> places{};  ///< By device.
};

/// Decides whose chunk each device runs next, by start-time fair queueing within each priority,
/// after Goyal and others (1996). docs/jobs.md has the rules. Its calls must not overlap.
class Arbiter {
 public:
  /// Loops on an `exclusive` device would run side by side and blur each other's times.
  explicit Arbiter(const std::vector<bool>& exclusive);

  /// The account is known to it until `Close`, and the flow until `Leave`.
  void Open(Account& account);
  void Close(Account& account);
  void Join(Flow& flow, Seconds now);
  void Leave(Flow& flow, Seconds now);

  /// Whether the flow may hand the device a chunk now.
  bool IsNext(const Flow& flow, size_t device, Seconds now) const;
  /// The chunk is expected to take so long. The flow has counted the turn already.
  void Charge(Flow& flow, size_t device, Seconds predicted);
  /// The chunk has ended, and the turn with it.
  void Settle(Flow& flow, size_t device, Seconds predicted, Seconds used);
  /// The waiting flow that is next, if any is.
  Flow* Due(size_t device, Seconds now) const;
  /// How long the flow's chunks may be, so that no other waits too long behind them.
  Seconds LongestChunk(const Flow& flow, Seconds now) const;

 private:
  struct Queue {
    bool exclusive = false;
    std::array<Seconds, kPriorities> served{};  // the latest tag that was
    std::array<Seconds, kPriorities> owed{};    // by the higher priorities
  };

  Seconds TagOf(const Account& account, size_t device) const;
  bool Precedes(const Flow& a, const Flow& b, size_t device) const;
  bool HasRoom(const Flow& flow, size_t device, Seconds now) const;
  static bool Active(const Account& account, Seconds now, Seconds memory);

  std::vector<Queue> queues_;
  std::list<Account*> accounts_;
  std::list<Flow*> flows_;  // oldest first
};

}  // namespace clutil::detail
