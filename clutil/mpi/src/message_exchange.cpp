#include "mpi/message_exchange.hpp"

#include <cstdlib>

namespace clutil::detail::mpi {
namespace {

HostBytes BytesOf(Encoded& note) { return HostBytes::Of(std::as_writable_bytes(std::span(note))); }

}  // namespace

MessageExchange::~MessageExchange() {
  if (!idle()) MPI_Abort(channel_.get(), EXIT_FAILURE);
}

void MessageExchange::Tell(int peer, const Note& note) {
  PendingMessage& sent = queues_[{Direction::kNoteOut, peer}].emplace_back();
  sent.note = Encode(note);
  sent.batch.Add(BytesOf(sent.note), false, [&](void* bytes, int count, MPI_Request* request) {
    MPI_Isend(bytes, count, MPI_BYTE, peer, kNoteTag, channel_.get(), request);
  });
}

void MessageExchange::Send(int peer, std::span<const HostBytes> parts, std::function<void()> then) {
  PendingMessage& sent = queues_[{Direction::kDataOut, peer}].emplace_back();
  sent.then = std::move(then);
  for (const HostBytes& part : parts) channel_.Send(part, peer, sent.batch);
}

void MessageExchange::Receive(int peer, std::span<const HostBytes> parts,
                              std::function<void()> then) {
  PendingMessage& due = queues_[{Direction::kDataIn, peer}].emplace_back();
  due.then = std::move(then);
  for (const HostBytes& part : parts) channel_.Receive(part, peer, due.batch);
}

bool MessageExchange::AcceptNote() {
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, kNoteTag, channel_.get(), &found, &message, &status);
  if (found == 0) return false;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  PendingMessage& due = queues_[{Direction::kNoteIn, status.MPI_SOURCE}].emplace_back();
  due.note.resize(static_cast<size_t>(length));
  due.batch.Add(BytesOf(due.note), true, [&](void* bytes, int count, MPI_Request* request) {
    MPI_Imrecv(bytes, count, MPI_BYTE, &message, request);
  });
  due.then = [this, &due, peer = status.MPI_SOURCE] { listener_(peer, Decode<Note>(due.note)); };
  return true;
}

Activity MessageExchange::Look() {
  // A probe that finds nothing may still have fetched a note, which the next then finds.
  bool some = false;
  while (AcceptNote() || AcceptNote()) some = true;  // NOLINT(misc-redundant-expression)
  bool bulk = false;
  for (auto entry = queues_.begin(); entry != queues_.end();) {
    std::deque<PendingMessage>& queue = entry->second;
    for (; !queue.empty() && queue.front().batch.Arrived(); queue.pop_front()) {
      if (queue.front().then) queue.front().then();
      some = true;
    }
    bulk |= !queue.empty();
    entry = queue.empty() ? queues_.erase(entry) : std::next(entry);
  }
  return some ? Activity::kSome : bulk ? Activity::kBulkPending : Activity::kNone;
}

}  // namespace clutil::detail::mpi
