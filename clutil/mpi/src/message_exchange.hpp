#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "mpi/channel.hpp"

namespace clutil::detail::mpi {

/// Carries notes, and the data that they announce, without ever waiting. All that passes between
/// two ranks in one direction keeps its order, and so do the functions that are called after it.
class MessageExchange {
 public:
  using Listener = std::function<void(int peer, const Note&)>;

  MessageExchange(const Channel& channel, Listener listener)
      : channel_(channel), listener_(std::move(listener)) {}
  /// Ends the job if it is not idle, as MPI would then write to freed memory.
  ~MessageExchange();

  void Tell(int peer, const Note& note);
  void Send(int peer, std::span<const HostBytes> parts, std::function<void()> then);
  void Receive(int peer, std::span<const HostBytes> parts, std::function<void()> then);

  /// Calls the listener and the functions that are due.
  Activity Look();
  bool idle() const { return queues_.empty(); }

 private:
  enum class Direction : uint8_t { kNoteOut, kNoteIn, kDataOut, kDataIn };

  struct PendingMessage {
    MessageBatch batch;
    Encoded note;
    std::function<void()> then;
  };

  bool AcceptNote();

  const Channel& channel_;
  Listener listener_;
  std::map<std::pair<Direction, int>, std::deque<PendingMessage>> queues_;  // none is empty
};

}  // namespace clutil::detail::mpi
