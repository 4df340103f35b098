#include "jobs/device_sharing.hpp"

#include <algorithm>

namespace clutil::detail {
namespace {

std::vector<bool> WhichAreCpus(const RuntimeState& runtime) {
  std::vector<bool> cpus;
  cpus.reserve(runtime.resources.size());
  for (const auto& resources : runtime.resources)
    cpus.push_back(resources->device().info().type == DeviceType::kCpu);
  return cpus;
}

}  // namespace

DeviceSharing::DeviceSharing(const RuntimeState& runtime)
    : devices_(runtime.resources.size()), arbiter_(WhichAreCpus(runtime)) {}

void DeviceSharing::Open(Account& account) {
  const std::scoped_lock lock(mutex_);
  arbiter_.Open(account);
}

void DeviceSharing::Close(Account& account) {
  const std::scoped_lock lock(mutex_);
  arbiter_.Close(account);
}

void DeviceSharing::SetWeight(Account& account, double weight) {
  const std::scoped_lock lock(mutex_);
  account.weight = weight;
  WakeWhoIsDue();
}

Seconds DeviceSharing::UsedBy(const Account& account) const {
  const std::scoped_lock lock(mutex_);
  return account.used;
}

void DeviceSharing::WakeWhoIsDue() {
  for (size_t device = 0; device < devices_; ++device) {
    if (const Flow* due = arbiter_.Due(device, Now())) wake_events_.at(due)->Notify();
  }
}

DeviceSharing::Member::Member(DeviceSharing& sharing, Account& account, Seconds order)
    : sharing_(sharing), flow_{&account, order}, refused_(sharing.devices_) {
  const std::scoped_lock lock(sharing_.mutex_);
  sharing_.wake_events_[&flow_] = &wake_event();
  sharing_.arbiter_.Join(flow_, sharing_.Now());
}

DeviceSharing::Member::~Member() {
  const std::scoped_lock lock(sharing_.mutex_);
  sharing_.arbiter_.Leave(flow_, sharing_.Now());
  sharing_.wake_events_.erase(&flow_);
  sharing_.WakeWhoIsDue();
}

void DeviceSharing::Member::Reorder(Seconds order) {
  const std::scoped_lock lock(sharing_.mutex_);
  flow_.order = order;
  sharing_.WakeWhoIsDue();
}

Seconds DeviceSharing::Member::used() const {
  const std::scoped_lock lock(sharing_.mutex_);
  return flow_.used;
}

Seconds DeviceSharing::Member::LongestChunk() {
  const std::scoped_lock lock(sharing_.mutex_);
  return sharing_.arbiter_.LongestChunk(flow_, sharing_.Now());
}

bool DeviceSharing::Member::Ask(size_t device) {
  const std::scoped_lock lock(sharing_.mutex_);
  const bool next = sharing_.arbiter_.IsNext(flow_, device, sharing_.Now());
  refused_[device] = !next;
  if (next) ++flow_.places[device].turns;
  return next;
}

void DeviceSharing::Member::Use(size_t device, const ChunkRecord* chunk) {
  const std::scoped_lock lock(sharing_.mutex_);
  if (chunk == nullptr) {
    --flow_.places[device].turns;
  } else {
    sharing_.arbiter_.Charge(flow_, device, chunk->predicted);
  }
}

// Others are woken only now, so that this loop has had its say about the room that it made.
void DeviceSharing::Member::EndRound() {
  const std::scoped_lock lock(sharing_.mutex_);
  for (size_t device = 0; device < refused_.size(); ++device)
    flow_.places[device].waiting = refused_[device];
  refused_.assign(refused_.size(), false);
  sharing_.WakeWhoIsDue();
}

void DeviceSharing::Member::Release(const ChunkRecord& chunk) {
  const std::scoped_lock lock(sharing_.mutex_);
  sharing_.arbiter_.Settle(flow_, chunk.device, chunk.predicted,
                           std::max({chunk.upload.busy, chunk.kernel.busy, chunk.download.busy}));
}

void DeviceSharing::Member::ReleaseAll(size_t device) {
  const std::scoped_lock lock(sharing_.mutex_);
  flow_.places[device].turns = 0;
}

}  // namespace clutil::detail
