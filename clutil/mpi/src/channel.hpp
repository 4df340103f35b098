#pragma once

#include <mpi.h>

#include <deque>
#include <functional>
#include <vector>

#include "launch/host_bytes.hpp"
#include "mpi/messages.hpp"
#include "threads/wake_event.hpp"

namespace clutil::detail::mpi {

/// Parts of arrays on their way. A view is packed, and anything long goes in several messages.
class MessageBatch {
 public:
  /// Starts the transfer of so many bytes.
  using Start = std::function<void(void* bytes, int count, MPI_Request* request)>;

  void Add(const HostBytes& part, bool incoming, const Start& start);
  /// Whether all of it has gone or arrived. Not to be asked again once it has.
  bool Arrived();

 private:
  struct Packed {
    HostBytes destination;  // empty if outgoing
    std::vector<std::byte> bytes;
  };

  std::vector<MPI_Request> requests_;
  std::deque<Packed> packed_;
};

/// What one look at MPI found.
enum class Activity : uint8_t { kNone, kBulkPending, kSome, kFinished };

/// A duplicate of the user's communicator. MPI's own waits spin, so it only makes calls that return
/// at once, and sleeps between them. A failure of MPI ends the job.
class Channel {
 public:
  /// Throws `Error` if MPI cannot be used here.
  explicit Channel(MPI_Comm communicator);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  MPI_Comm get() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool root() const { return rank_ == kRoot; }
  /// Throws `Error` unless this thread may call MPI now.
  static void RequireMpi();

  /// Calls `look` until it is finished, with growing sleeps while nothing happens.
  void Poll(const std::function<Activity()>& look);
  /// Ends such a sleep. For any thread.
  void Wake() { wake_event_.Notify(); }

  void Send(const HostBytes& part, int peer, MessageBatch& batch) const;
  void Receive(const HostBytes& part, int peer, MessageBatch& batch) const;
  void Await(MessageBatch& batch);

  // All ranks call these.
  void Broadcast(const HostBytes& part, int from = kRoot);
  template <class Message>
  Message Broadcast(const Message& message, int from = kRoot) {
    return Decode<Message>(BroadcastEncoded(rank_ == from ? Encode(message) : Encoded(), from));
  }
  /// By rank on the root, and empty elsewhere.
  template <class Message>
  std::vector<Message> Gather(const Message& message) {
    std::vector<Message> all;
    for (const Encoded& encoded : GatherEncoded(Encode(message)))
      all.push_back(Decode<Message>(encoded));
    return all;
  }
  /// If `step` throws on any rank, all throw the `Error` of the lowest.
  void Together(const std::function<void()>& step);

 private:
  void Complete(const std::function<void(MPI_Request*)>& start);
  Encoded BroadcastEncoded(Encoded encoded, int from);
  std::vector<Encoded> GatherEncoded(const Encoded& encoded);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  WakeEvent wake_event_;
};

inline constexpr int kNoteTag = 1;
inline constexpr int kDataTag = 2;

}  // namespace clutil::detail::mpi
