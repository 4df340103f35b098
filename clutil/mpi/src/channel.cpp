#include "mpi/channel.hpp"

#include <algorithm>
#include <numeric>

#include "threads/stopwatch.hpp"

namespace clutil::detail::mpi {
namespace {

// MPI counts in `int`s.
constexpr uint64_t kMostMessageBytes = uint64_t{1} << 30;

// A sleep is this part of the wait so far, so it delays news by no more than that,
constexpr double kSleepShare = 1.0 / 8;
// between the least that the kernel's timers keep to,
constexpr Seconds kShortestSleep{20e-6};
// and a length at which looking takes well under 1% of a core.
constexpr Seconds kLongestSleep{1e-3};
// Many transports move data only while they are looked at, so sleeps are short beside a transfer,
constexpr Seconds kLongestSleepInTransfer{100e-6};
// and are left out after a look that took long enough to have moved some.
constexpr Seconds kWorkingLook{20e-6};

bool Ask(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

}  // namespace

void MessageBatch::Add(const HostBytes& part, bool incoming, const Start& start) {
  if (part.size() == 0) return;
  std::byte* bytes = part.front();
  if (!part.contiguous()) {
    packed_.push_back({incoming ? part : HostBytes(), std::vector<std::byte>(part.size())});
    bytes = packed_.back().bytes.data();
    if (!incoming) part.PackInto(bytes);
  }
  for (uint64_t at = 0; at < part.size(); at += kMostMessageBytes) {
    start(bytes + at, static_cast<int>(std::min(kMostMessageBytes, part.size() - at)),
          &requests_.emplace_back());
  }
}

bool MessageBatch::Arrived() {
  int arrived = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &arrived, MPI_STATUSES_IGNORE);
  if (arrived == 0) return false;
  for (const auto& [destination, bytes] : packed_) {
    if (destination.size() > 0) destination.UnpackFrom(bytes.data());
  }
  return true;
}

void Channel::RequireMpi() {
  if (!Ask(MPI_Initialized) || Ask(MPI_Finalized))
    throw Error("a Cluster works only between the program's MPI_Init and its MPI_Finalize");
  int level = 0;
  MPI_Query_thread(&level);
  if (level <= MPI_THREAD_FUNNELED && !Ask(MPI_Is_thread_main))
    throw Error("only the thread that initialised MPI may use a Cluster, at this thread level");
}

Channel::Channel(MPI_Comm communicator) {
  RequireMpi();
  if (communicator == MPI_COMM_NULL) throw Error("a Cluster cannot be made of MPI_COMM_NULL");
  int inter = 0;
  MPI_Comm_test_inter(communicator, &inter);
  if (inter != 0) throw Error("a Cluster needs an intracommunicator; see MPI_Intercomm_merge");
  Complete([&](MPI_Request* request) { MPI_Comm_idup(communicator, &communicator_, request); });
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

Channel::~Channel() {
  if (!Ask(MPI_Finalized)) MPI_Comm_free(&communicator_);
}

void Channel::Poll(const std::function<Activity()>& look) {
  const Stopwatch stopwatch;
  for (Seconds news{};;) {
    const Seconds before = stopwatch.Now();
    const Activity activity = look();
    if (activity == Activity::kFinished) return;
    const Seconds now = stopwatch.Now();
    const bool bulk = activity == Activity::kBulkPending;
    if (activity == Activity::kSome || (bulk && now - before > kWorkingLook)) {
      news = now;
      continue;
    }
    wake_event_.Await(
        stopwatch.Moment(now + std::clamp(kSleepShare * (now - news), kShortestSleep,
                                          bulk ? kLongestSleepInTransfer : kLongestSleep)));
  }
}

void Channel::Complete(const std::function<void(MPI_Request*)>& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  Poll([&] {
    int complete = 0;
    MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
    return complete != 0 ? Activity::kFinished : Activity::kNone;
  });
}

void Channel::Send(const HostBytes& part, int peer, MessageBatch& batch) const {
  batch.Add(part, /*incoming=*/false, [&](void* bytes, int count, MPI_Request* request) {
    MPI_Isend(bytes, count, MPI_BYTE, peer, kDataTag, communicator_, request);
  });
}

void Channel::Receive(const HostBytes& part, int peer, MessageBatch& batch) const {
  batch.Add(part, /*incoming=*/true, [&](void* bytes, int count, MPI_Request* request) {
    MPI_Irecv(bytes, count, MPI_BYTE, peer, kDataTag, communicator_, request);
  });
}

void Channel::Await(MessageBatch& batch) {
  Poll([&] { return batch.Arrived() ? Activity::kFinished : Activity::kBulkPending; });
}

void Channel::Broadcast(const HostBytes& part, int from) {
  if (size_ == 1) return;
  MessageBatch batch;
  batch.Add(part, rank_ != from, [&](void* bytes, int count, MPI_Request* request) {
    MPI_Ibcast(bytes, count, MPI_BYTE, from, communicator_, request);
  });
  Await(batch);
}

Encoded Channel::BroadcastEncoded(Encoded encoded, int from) {
  uint64_t bytes = encoded.size();
  Complete([&](MPI_Request* request) {
    MPI_Ibcast(&bytes, 1, MPI_UINT64_T, from, communicator_, request);
  });
  encoded.resize(bytes);
  Broadcast(HostBytes::Of(std::as_writable_bytes(std::span(encoded))), from);
  return encoded;
}

std::vector<Encoded> Channel::GatherEncoded(const Encoded& encoded) {
  const auto own = static_cast<int>(encoded.size());
  std::vector<int> counts(root() ? static_cast<size_t>(size_) : 0);
  Complete([&](MPI_Request* request) {
    MPI_Igather(&own, 1, MPI_INT, counts.data(), 1, MPI_INT, kRoot, communicator_, request);
  });
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  Encoded joined(static_cast<size_t>(starts.back()));
  Complete([&](MPI_Request* request) {
    MPI_Igatherv(encoded.data(), own, MPI_BYTE, joined.data(), counts.data(), starts.data(),
                 MPI_BYTE, kRoot, communicator_, request);
  });
  std::vector<Encoded> all(counts.size());
  for (size_t i = 0; i < all.size(); ++i)
    all[i].assign(joined.begin() + starts[i], joined.begin() + starts[i + 1]);
  return all;
}

void Channel::Together(const std::function<void()>& step) {
  RankError error;
  try {
    step();
  } catch (...) {
    error = RankError::Current(rank_);
  }
  int lowest = error.any() ? rank_ : size_;
  Complete([&](MPI_Request* request) {
    MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, communicator_, request);
  });
  if (lowest < size_) Broadcast(error, lowest).ThrowIfAny();
}

}  // namespace clutil::detail::mpi
