#include "scheduler/chunk_tracker.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/pina/sizing.hpp"
#include "scheduler/range_set.hpp"

namespace clutil::detail {
namespace {

/// A chunk is stalled at this many times its expected time. Throttling and noise stay below it.
constexpr double kLate = 8;
/// The same by the fastest device's time, for one that has not been measured and may be slower.
constexpr double kLateByOthers = 20;
/// Such a device may also be compiling or receiving whole arrays, so it gets this much more time.
constexpr double kPatienceUnmeasured = 3;

}  // namespace

ChunkTracker::ChunkTracker(Scheduler& scheduler, Seconds patience)
    : scheduler_(scheduler),
      patience_(patience),
      paces_(scheduler.loop().devices.size()),
      lanes_(2 * paces_.size()) {}

std::vector<Order> ChunkTracker::Assign(Seconds now) {
  std::vector<Order> orders;
  for (const ChunkRecord& chunk : scheduler_.Assign(now)) {
    Enter(orders.emplace_back(Order{chunk.device, chunk}));
  }
  return orders;
}

void ChunkTracker::Enter(const Order& order) {
  lanes_[order.lane].chunks.push_back({order.chunk, {order.chunk.range}});
  ++in_flight_;
}

void ChunkTracker::Claim(size_t lane, Range indices, Seconds now) {
  Entry& entry = *std::ranges::find_if(lanes_[lane].chunks, [&](const Entry& candidate) {
    return !Overlap(candidate.chunk.range, indices).empty();
  });
  Remove(entry.unclaimed, indices);
  lanes_[lane].heard = now;
}

ChunkTracker::Entry ChunkTracker::Withdraw(size_t lane, Range chunk) {
  std::vector<Entry>& chunks = lanes_[lane].chunks;
  const auto found =
      std::ranges::find(chunks, chunk, [](const Entry& entry) { return entry.chunk.range; });
  Entry entry = std::move(*found);
  chunks.erase(found);
  --in_flight_;
  return entry;
}

void ChunkTracker::Finish(size_t lane, const ChunkRecord& chunk) {
  Withdraw(lane, chunk.range);
  paces_[chunk.device].busy += chunk.upload.busy + chunk.kernel.busy + chunk.download.busy;
  paces_[chunk.device].indices += chunk.range.size();
  if (!IsBackup(lane)) scheduler_.Finish(chunk);
}

void ChunkTracker::PutBack(size_t lane, Range chunk) {
  const bool raced = rival(lane) && lanes_[lane].chunks.front().chunk.range == chunk;
  Entry entry = Withdraw(lane, chunk);
  if (!IsBackup(lane)) scheduler_.Withdraw(entry.chunk);
  if (raced) {
    lanes_[*std::exchange(lanes_[lane].rival, std::nullopt)].rival.reset();
    entry.unclaimed.erase(entry.unclaimed.begin());
  }
  for (const Range range : entry.unclaimed) scheduler_.Free(range);
}

void ChunkTracker::Close(size_t lane) {
  lanes_[lane].closed = true;
  if (!IsBackup(lane)) scheduler_.SetUsable(lane, false);
}

void ChunkTracker::WriteOff(size_t lane) {
  Close(lane);
  RangeSet& unclaimed = lanes_[lane].written_off.emplace();
  while (busy(lane)) {
    const Entry& oldest = lanes_[lane].chunks.front();
    for (const Range range : oldest.unclaimed) Insert(unclaimed, range);
    PutBack(lane, oldest.chunk.range);
  }
}

bool ChunkTracker::Owes(Range indices) const {
  const auto overlaps = [&](Range other) { return !Overlap(indices, other).empty(); };
  const auto holds = [&](const Lane& lane) {
    return std::ranges::any_of(lane.chunks, overlaps,
                               [](const Entry& entry) { return entry.chunk.range; });
  };
  return std::ranges::any_of(scheduler_.loop().free, overlaps) ||
         std::ranges::any_of(lanes_, holds);
}

std::optional<Seconds> ChunkTracker::Expected(size_t device, Range indices) const {
  const Pace& pace = paces_[device];
  if (pace.indices == 0) return std::nullopt;
  return pace.busy * static_cast<double>(indices.size()) / static_cast<double>(pace.indices);
}

Seconds ChunkTracker::Allowance(size_t lane, Range indices) const {
  const size_t device = DeviceOf(lane);
  const Seconds own = std::max(lanes_[lane].chunks.front().chunk.predicted,
                               Expected(device, indices).value_or(Seconds{}));
  if (own > Seconds::zero()) return std::max(patience_, kLate * own);

  Seconds fastest = Seconds::max();
  for (size_t other = 0; other < paces_.size(); ++other) {
    fastest = std::min(fastest, Expected(other, indices).value_or(Seconds::max()));
  }
  // With nothing to go by, only a chunk that does not fill its device is known to be short.
  const LoopState& loop = scheduler_.loop();
  const double items =
      static_cast<double>(indices.size() - 1) * static_cast<double>(loop.items_per_index);
  if (fastest == Seconds::max() && items < NominalWidth(loop.devices[device])) fastest = {};
  return std::max(kPatienceUnmeasured * patience_, kLateByOthers * fastest);
}

std::optional<Stall> ChunkTracker::FindStall(size_t lane, Seconds now) const {
  if (!busy(lane)) return std::nullopt;
  const Entry& oldest = lanes_[lane].chunks.front();
  if (oldest.unclaimed.empty()) return std::nullopt;
  Stall stall{lane, oldest.unclaimed.front(),
              now - std::max(lanes_[lane].heard, oldest.chunk.assigned)};
  if (stall.waited <= Allowance(lane, stall.indices)) return std::nullopt;
  if (IsBackup(lane) || !rival(lane)) FindSpare(stall);
  return stall;
}

// A backup cannot be stopped, so it starts only once waiting has cost as much as it may waste.
void ChunkTracker::FindSpare(Stall& stall) const {
  Seconds soonest = stall.waited;
  for (size_t device = 0; device < paces_.size(); ++device) {
    const size_t backup = BackupOf(device);
    const bool idle = !busy(device) && !busy(backup);
    const Seconds time = Expected(device, stall.indices).value_or(kPatienceUnmeasured * patience_);
    if (!idle || !scheduler_.loop().devices[device].usable || time > soonest) continue;
    stall.replaceable = true;
    if (lanes_[backup].closed) continue;
    stall.spare = device;
    soonest = time;
  }
}

Order ChunkTracker::BackUp(const Stall& stall, Seconds now) {
  const Order order{BackupOf(*stall.spare),
                    {.device = *stall.spare, .range = stall.indices, .assigned = now}};
  Enter(order);
  lanes_[order.lane].rival = stall.lane;
  lanes_[stall.lane].rival = order.lane;
  return order;
}

}  // namespace clutil::detail
