#include "executor/recovery_log.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "devices/process.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::detail {
namespace {

// The log is large at this many times the size of all `Array`s, of which it needs one copy,
constexpr uint64_t kCopies = 3;
// and this much more for the entries of small ones. It never exceeds a quarter of the host's
// memory.
constexpr uint64_t kSpareBytes = 16 << 20;
// It is long when it has so many entries,
constexpr double kLongLog = 256;
// and its loops took this much for each byte of a checkpoint: 100 times a copy at 1 GB/s.
constexpr Seconds kTimePerCheckpointByte{100e-9};
// Starting a copy and waiting for it takes as long as this many bytes more.
constexpr uint64_t kLatencyBytes = 100'000;

uint64_t MostMemory() {
  static const auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes / 4;
}

bool Writes(const Launch* launch, const ResidentArray& array) {
  return launch != nullptr && std::ranges::any_of(launch->arrays(), [&](const SlicedArray& used) {
           return used.resident() == &array && used.written();
         });
}

}  // namespace

bool RecoveryLog::enabled() const {
  return runtime_.settings.recover_arrays && runtime_.HasWindows();
}

std::shared_ptr<ResidentArray> RecoveryLog::NewArray(uint64_t bytes) {
  const auto destroy = [this](ResidentArray* array) {
    if (Forked()) return;
    const std::unique_ptr<ResidentArray> owned(array);  // it keeps the runtime alive
    if (enabled()) Forget(array->id());
  };
  std::shared_ptr<ResidentArray> array(new ResidentArray(runtime_.shared_from_this(), bytes),
                                       destroy);
  if (!enabled()) return array;
  const std::scoped_lock lock(mutex_);
  arrays_.emplace(array->id(), Tracked{array, bytes});
  array_bytes_ += bytes;
  return array;
}

// An array may end on a thread for which a replay is waiting, so this must not wait for the replay.
void RecoveryLog::Forget(uint64_t id) {
  {
    const std::scoped_lock lock(forgotten_mutex_);
    forgotten_.push_back(id);
  }
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  DropForgotten();
  if (Burden() >= 1) Prune();
}

void RecoveryLog::DropForgotten() {
  const std::scoped_lock lock(forgotten_mutex_);
  for (const uint64_t id : std::exchange(forgotten_, {})) {
    if (!arrays_.contains(id)) continue;
    CountEntries(id, 0);
    array_bytes_ -= arrays_.extract(id).mapped().size;
  }
}

void RecoveryLog::Lend(ResidentArray& array, Range bytes, ArrayArgument::Mode mode) {
  const bool write = mode != ArrayArgument::Mode::kIn;
  try {
    if (mode != ArrayArgument::Mode::kOut) array.BringHome({bytes});
  } catch (const DataLost& loss) {
    if (!Recover(loss, kNoDeadline)) {
      if (array.NoteReported(loss.bytes()) || !write) throw;
      array.Restore(loss.bytes(), Pages(array.bytes(), /*sparse=*/true).data());
    }
  }
  if (!write) return;
  array.Written(ResidentArray::kHost, {bytes});
  if (!enabled()) return;
  const std::scoped_lock lock(mutex_);
  Insert(arrays_.at(array.id()).unlogged, bytes);
}

bool RecoveryLog::Begin(const Launch& launch, Range indices, std::optional<uint64_t> memory,
                        Deadline deadline) {
  const std::scoped_lock lock(mutex_);
  DropForgotten();
  if (Burden() >= 1) {
    Prune();
    if (Burden() >= 0.5) Checkpoint(deadline);
  }
  // What a loop only overwrites matters just if the loop may have to be undone.
  std::vector<std::pair<ResidentArray*, RangeSet>> inputs;
  for (const SlicedArray& array : launch.arrays()) {
    if (!array.resident()) continue;
    Tracked& tracked = arrays_.at(array.resident()->id());
    ++tracked.users;
    tracked.writers += array.written() ? 1 : 0;
    if (!memory || tracked.unlogged.empty() || !(array.read() || launch.has_whole_output()))
      continue;
    RangeSet bytes =
        array.resident()->AtHome(Intersection(tracked.unlogged, array.Touched(indices)));
    *memory += Count(bytes);
    if (!bytes.empty()) inputs.emplace_back(array.resident(), std::move(bytes));
  }
  if (!memory || memory_ + *memory > MostMemory() || Burden() >= 1) return false;
  for (const auto& [array, bytes] : inputs) {
    const auto given = std::make_shared<const SavedBytes>(HostBytes{array->host()}, bytes);
    Append(std::make_shared<const LogEntry>(
        LogEntry{{{.id = array->id(), .size = array->bytes(), .given = given, .writes = bytes}}}));
  }
  return true;
}

void RecoveryLog::End(const Launch& launch, Range indices, bool logged,
                      std::shared_ptr<const LogEntry> entry) {
  const std::scoped_lock lock(mutex_);
  for (const SlicedArray& array : launch.arrays()) {
    if (!array.resident()) continue;
    Tracked& tracked = arrays_.at(array.resident()->id());
    --tracked.users;
    tracked.writers -= array.written() ? 1 : 0;
    if (!logged)
      tracked.unlogged = Union(tracked.unlogged, array.resident()->AtHome(array.Writes(indices)));
  }
  if (entry) Append(std::move(entry));
}

void RecoveryLog::Append(std::shared_ptr<const LogEntry> entry) {
  for (const LoggedArray& array : entry->arrays) {
    if (!array.id || array.writes.empty()) continue;
    Tracked& tracked = arrays_.at(*array.id);
    tracked.unlogged = Difference(tracked.unlogged, array.writes);
    CountEntries(*array.id, tracked.entries + (entry->kernel ? 2 : 1));
  }
  memory_ += entry->Memory();
  time_ += entry->time;
  log_.push_back(std::move(entry));
}

// One copy of what the host wrote is as short as an array's history gets.
void RecoveryLog::CountEntries(uint64_t id, size_t entries) {
  Tracked& tracked = arrays_.at(id);
  tracked.entries = entries;
  const uint64_t cost = tracked.size + kLatencyBytes;
  if (entries > 1 && to_checkpoint_.insert(id).second) checkpoint_bytes_ += cost;
  if (entries <= 1 && to_checkpoint_.erase(id) > 0) checkpoint_bytes_ -= cost;
}

// From 1 on, the log is large or long.
double RecoveryLog::Burden() const {
  const uint64_t large = std::min(kCopies * array_bytes_ + kSpareBytes, MostMemory());
  const Seconds long_time = kTimePerCheckpointByte * static_cast<double>(checkpoint_bytes_ + 1);
  return std::max(static_cast<double>(memory_) / static_cast<double>(large),
                  std::min(static_cast<double>(log_.size()) / kLongLog, time_ / long_time));
}

void RecoveryLog::Prune() {
  ArrayBytes live;
  for (const auto& entry : log_) {
    for (const LoggedArray& array : entry->arrays) {
      const auto tracked = array.id ? arrays_.find(*array.id) : arrays_.end();
      if (tracked == arrays_.end() || live.contains(tracked->first)) continue;
      live[tracked->first] = Difference(SetOf({0, array.size}), tracked->second.unlogged);
    }
  }
  log_ = SliceOf(log_, std::move(live));
  uint64_t memory = 0;
  time_ = {};
  for (const auto& entry : log_) {
    memory += entry->Memory();
    time_ += entry->time;
  }
  memory_ = memory;
}

void RecoveryLog::Checkpoint(Deadline deadline) {
  std::vector<std::shared_ptr<ResidentArray>> due;
  for (const uint64_t id : to_checkpoint_) {
    if (const Tracked& tracked = arrays_.at(id); tracked.users == 0)
      due.push_back(tracked.array.lock());
  }
  std::erase(due, nullptr);
  for (const std::shared_ptr<ResidentArray>& array : due) {
    const RangeSet all = SetOf({0, array->bytes()});
    try {
      array->BringHome(all, deadline);
    } catch (const DataLost& loss) {
      if (!Recover(loss, deadline)) continue;
    }
    arrays_.at(array->id()).unlogged = all;
    CountEntries(array->id(), 0);
  }
  Prune();
}

bool RecoveryLog::Recover(const DataLost& loss, Deadline deadline, const Launch* writer,
                          const std::shared_ptr<const LogEntry>& so_far) {
  if (!enabled()) return false;
  const std::scoped_lock lock(mutex_);
  if (!arrays_.contains(loss.array().id())) return false;
  Shadows arrays;
  for (const auto& [id, tracked] : arrays_) {
    if (auto array = tracked.array.lock()) arrays[id] = std::move(array);
  }
  ArrayBytes wanted;
  for (const auto& [id, array] : arrays) {
    const Tracked& tracked = arrays_.at(id);
    const bool still = tracked.writers == (Writes(writer, *array) ? 1 : 0);
    try {
      if (still || array.get() == &loss.array())
        array->BringHome(still ? SetOf({0, tracked.size}) : loss.bytes(), deadline);
    } catch (const DataLost& lacking) {
      RangeSet for_good = tracked.unlogged;
      if (const LoggedArray* own = so_far ? so_far->Find(id) : nullptr)
        for_good = Difference(for_good, own->writes);
      wanted[id] = Difference(lacking.bytes(), for_good);
    }
  }
  Log log = log_;
  if (so_far) log.push_back(so_far);
  std::optional<Shadows> shadows = Replay(runtime_, SliceOf(log, wanted), wanted, deadline);
  if (!shadows) return false;
  for (const auto& [id, bytes] : wanted) {
    const std::shared_ptr<ResidentArray>& shadow = (*shadows)[id];
    arrays[id]->Restore(
        bytes, shadow ? shadow->host() : Pages(arrays[id]->bytes(), /*sparse=*/true).data());
  }
  return loss.array().IsAtHome(loss.bytes());
}

}  // namespace clutil::detail
