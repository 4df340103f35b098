#include "clutil/jobs/src/traffic.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

std::vector<bool> WhichAreCpus(const RuntimeState& runtime) {
  std::vector<bool> cpus;
  cpus.reserve(runtime.pools.size());
  for (const auto& pool : runtime.pools)
    cpus.push_back(pool->device().info().type == DeviceType::kCpu);
  return cpus;
}

}  // namespace

Traffic::Traffic(const RuntimeState& runtime)
    : devices_(runtime.pools.size()), arbiter_(WhichAreCpus(runtime)) {}

void Traffic::Open(Account& account) {
  const std::scoped_lock lock(mutex_);
  arbiter_.Open(account);
}

void Traffic::Close(Account& account) {
  const std::scoped_lock lock(mutex_);
  arbiter_.Close(account);
}

void Traffic::SetWeight(Account& account, double weight) {
  const std::scoped_lock lock(mutex_);
  account.weight = weight;
  WakeWhoIsDue();
}

Seconds Traffic::UsedBy(const Account& account) const {
  const std::scoped_lock lock(mutex_);
  return account.used;
}

void Traffic::WakeWhoIsDue() {
  for (size_t device = 0; device < devices_; ++device) {
    if (const Seat* due = arbiter_.Due(device, Now())) bells_.at(due)->Ring();
  }
}

Traffic::Pass::Pass(Traffic& traffic, Account& account, Seconds order)
    : traffic_(traffic), seat_{&account, order}, refused_(traffic.devices_) {
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.bells_[&seat_] = &bell();
  traffic_.arbiter_.Join(seat_, traffic_.Now());
}

Traffic::Pass::~Pass() {
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.arbiter_.Leave(seat_, traffic_.Now());
  traffic_.bells_.erase(&seat_);
  traffic_.WakeWhoIsDue();
}

void Traffic::Pass::Reorder(Seconds order) {
  const std::scoped_lock lock(traffic_.mutex_);
  seat_.order = order;
  traffic_.WakeWhoIsDue();
}

Seconds Traffic::Pass::used() const {
  const std::scoped_lock lock(traffic_.mutex_);
  return seat_.used;
}

Seconds Traffic::Pass::LongestChunk() {
  const std::scoped_lock lock(traffic_.mutex_);
  return traffic_.arbiter_.LongestChunk(seat_, traffic_.Now());
}

bool Traffic::Pass::Ask(size_t device) {
  const std::scoped_lock lock(traffic_.mutex_);
  const bool next = traffic_.arbiter_.IsNext(seat_, device, traffic_.Now());
  refused_[device] = !next;
  if (next) ++seat_.places[device].turns;
  return next;
}

void Traffic::Pass::Use(size_t device, const ChunkRecord* chunk) {
  const std::scoped_lock lock(traffic_.mutex_);
  if (chunk == nullptr) {
    --seat_.places[device].turns;
  } else {
    traffic_.arbiter_.Charge(seat_, device, chunk->predicted);
  }
}

// Others are woken only now, so that this loop has had its say about the room that it made.
void Traffic::Pass::EndRound() {
  const std::scoped_lock lock(traffic_.mutex_);
  for (size_t device = 0; device < refused_.size(); ++device)
    seat_.places[device].waiting = refused_[device];
  refused_.assign(refused_.size(), false);
  traffic_.WakeWhoIsDue();
}

void Traffic::Pass::Release(const ChunkRecord& chunk) {
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.arbiter_.Settle(seat_, chunk.device, chunk.predicted,
                           std::max({chunk.upload.busy, chunk.kernel.busy, chunk.download.busy}));
}

void Traffic::Pass::ReleaseAll(size_t device) {
  const std::scoped_lock lock(traffic_.mutex_);
  seat_.places[device].turns = 0;
}

}  // namespace clutil::detail
