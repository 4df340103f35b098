#include "scheduler/jobs/arbiter.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace clutil::detail {
namespace {

/// One chunk running and one behind it keep a device busy; more would only delay a newcomer.
constexpr size_t kSharedDepth = 2;

/// The longest chunks: of a loop that is alone, which may yet be cancelled or joined,
constexpr Seconds kLoneChunk{0.05};
/// of one that shares the devices,
constexpr Seconds kSharedChunk{0.01};
/// and of one that an urgent client may have to wait for. Shorter ones would be mostly overhead.
constexpr Seconds kUrgentChunk{0.002};
/// Beside a rate target, a chunk is at most this share of its period.
constexpr double kPeriodShare = 0.125;
/// A client counts as active for this long after its last loop, as its next may come at any time.
constexpr Seconds kUrgencyMemory{1};

/// A client makes up this much device time that it missed, as at the end of each of its loops,
constexpr Seconds kMostCredit{0.3};
/// unless it has had no loop for this long: what it left idle has gone to the others for good.
constexpr Seconds kCreditMemory{0.05};
/// A priority that is kept waiting gets this much for each second that higher ones have.
constexpr double kStarvedShare = 1.0 / 16;

}  // namespace

Arbiter::Arbiter(const std::vector<bool>& exclusive) {
  for (const bool one : exclusive) queues_.push_back({one});
}

void Arbiter::Open(Account& account) {
  account.tags.resize(queues_.size());
  accounts_.push_back(&account);
}

void Arbiter::Close(Account& account) { accounts_.remove(&account); }

bool Arbiter::Active(const Account& account, Seconds now, Seconds memory) {
  return account.flows > 0 || account.last_active > now - memory;
}

void Arbiter::Join(Flow& flow, Seconds now) {
  Account& account = *flow.account;
  const bool paced = account.period > Seconds::zero();
  const bool fresh = !Active(account, now, paced ? Seconds{} : kCreditMemory);
  for (size_t device = 0; fresh && device < queues_.size(); ++device) {
    std::optional<Seconds> least;
    for (const Account* other : accounts_) {
      if (other->flows == 0 || other->priority != account.priority) continue;
      least = std::min(least.value_or(Seconds::max()), TagOf(*other, device));
    }
    account.tags[device] =
        std::max(account.tags[device], least.value_or(queues_[device].served[account.priority]));
  }
  ++account.flows;
  flow.places.assign(queues_.size(), {});
  flows_.push_back(&flow);
}

void Arbiter::Leave(Flow& flow, Seconds now) {
  flows_.remove(&flow);
  --flow.account->flows;
  flow.account->last_active = now;
}

// A paced client's rate bounds what it can make up, and its weight may be too great to leave any.
Seconds Arbiter::TagOf(const Account& account, size_t device) const {
  if (account.period > Seconds::zero()) return account.tags[device];
  return std::max(account.tags[device],
                  queues_[device].served[account.priority] - kMostCredit / account.weight);
}

bool Arbiter::Precedes(const Flow& a, const Flow& b, size_t device) const {
  const auto key = [&](const Flow& flow) {
    const size_t priority = flow.account->priority;
    const bool starved = queues_[device].owed[priority] > kUrgentChunk;
    return std::tuple(!starved, kPriorities - priority, TagOf(*flow.account, device), flow.order);
  };
  return key(a) < key(b);
}

// Chunks of a lower priority take no room, as they are short.
bool Arbiter::HasRoom(const Flow& flow, size_t device, Seconds now) const {
  if (LongestChunk(flow, now) == kLoneChunk) return true;
  size_t turns = 0;
  for (const Flow* other : flows_) {
    if (other->account->priority >= flow.account->priority) turns += other->places[device].turns;
  }
  return turns < kSharedDepth && (!queues_[device].exclusive || turns == flow.places[device].turns);
}

bool Arbiter::IsNext(const Flow& flow, size_t device, Seconds now) const {
  return HasRoom(flow, device, now) && std::ranges::none_of(flows_, [&](const Flow* other) {
           return other->places[device].waiting && Precedes(*other, flow, device);
         });
}

Flow* Arbiter::Due(size_t device, Seconds now) const {
  const auto due = std::ranges::find_if(flows_, [&](const Flow* flow) {
    return flow->places[device].waiting && IsNext(*flow, device, now);
  });
  return due == flows_.end() ? nullptr : *due;
}

void Arbiter::Charge(Flow& flow, size_t device, Seconds predicted) {
  Account& account = *flow.account;
  const Seconds start = TagOf(account, device);
  Seconds& served = queues_[device].served[account.priority];
  served = std::max(served, start);
  account.tags[device] = start + predicted / account.weight;
}

void Arbiter::Settle(Flow& flow, size_t device, Seconds predicted, Seconds used) {
  Account& account = *flow.account;
  --flow.places[device].turns;
  flow.used += used;
  account.used += used;
  account.tags[device] += (used - predicted) / account.weight;

  std::array<Seconds, kPriorities>& owed = queues_[device].owed;
  if (owed[account.priority] > kUrgentChunk) owed[account.priority] -= used;
  for (size_t lower = 0; lower < account.priority; ++lower) {
    const auto waits = [&](const Flow* other) {
      return other->account->priority == lower && other->places[device].waiting;
    };
    if (std::ranges::any_of(flows_, waits)) owed[lower] += kStarvedShare * used;
  }
}

Seconds Arbiter::LongestChunk(const Flow& flow, Seconds now) const {
  Seconds longest = flows_.size() > 1 ? kSharedChunk : kLoneChunk;
  for (const Account* other : accounts_) {
    if (other == flow.account || !Active(*other, now, kUrgencyMemory)) continue;
    if (other->priority > flow.account->priority) return kUrgentChunk;
    if (other->period == Seconds::zero() || other->priority < flow.account->priority) continue;
    longest =
        std::min(longest, std::clamp(kPeriodShare * other->period, kUrgentChunk, kSharedChunk));
  }
  return longest;
}

}  // namespace clutil::detail
