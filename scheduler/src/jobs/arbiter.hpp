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
  size_t seats = 0;
  Seconds last_active = Seconds::min();
};

/// A running loop as the arbiter knows it.
struct Seat {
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

  /// The account is known to it until `Close`, and the seat until `Leave`.
  void Open(Account& account);
  void Close(Account& account);
  void Join(Seat& seat, Seconds now);
  void Leave(Seat& seat, Seconds now);

  /// Whether the seat may hand the device a chunk now.
  bool IsNext(const Seat& seat, size_t device, Seconds now) const;
  /// The chunk is expected to take so long. The seat has counted the turn already.
  void Charge(Seat& seat, size_t device, Seconds predicted);
  /// The chunk has ended, and the turn with it.
  void Settle(Seat& seat, size_t device, Seconds predicted, Seconds used);
  /// The waiting seat that is next, if any is.
  Seat* Due(size_t device, Seconds now) const;
  /// How long the seat's chunks may be, so that no other waits too long behind them.
  Seconds LongestChunk(const Seat& seat, Seconds now) const;

 private:
  struct Queue {
    bool exclusive = false;
    std::array<Seconds, kPriorities> served{};  // the latest tag that was
    std::array<Seconds, kPriorities> owed{};    // by the higher priorities
  };

  Seconds TagOf(const Account& account, size_t device) const;
  bool Precedes(const Seat& a, const Seat& b, size_t device) const;
  bool HasRoom(const Seat& seat, size_t device, Seconds now) const;
  static bool Active(const Account& account, Seconds now, Seconds memory);

  std::vector<Queue> queues_;
  std::list<Account*> accounts_;
  std::list<Seat*> seats_;  // oldest first
};

}  // namespace clutil::detail
