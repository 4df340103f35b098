#include "executor/replay.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "executor/launch_loop.hpp"

namespace clutil::detail {
namespace {

/// One try at running a log.
class Rerun {
 public:
  Rerun(RuntimeState& runtime, bool staged, Deadline deadline)
      : runtime_(runtime), staged_(staged), deadline_(deadline) {}

  Shadows Run(const Log& log, const ArrayBytes& wanted) {
    std::map<uint64_t, const LogEntry*> last_use;
    for (const auto& entry : log) {
      for (const LoggedArray& array : entry->arrays) {
        if (array.id && !wanted.contains(*array.id)) last_use[*array.id] = entry.get();
      }
    }
    for (const auto& entry : log) {
      entry->kernel ? RunLoop(*entry) : Patch(entry->arrays.front());
      std::erase_if(shadows_,
                    [&](const auto& shadow) { return last_use[shadow.first] == entry.get(); });
    }
    for (const auto& [id, shadow] : shadows_) shadow->BringHome(wanted.at(id), deadline_);
    return std::move(shadows_);
  }

 private:
  ResidentArray& ShadowOf(const LoggedArray& array) {
    std::shared_ptr<ResidentArray>& shadow = shadows_[array.id.value()];
    if (!shadow) shadow = std::make_shared<ResidentArray>(runtime_.shared_from_this(), array.size);
    return *shadow;
  }

  void Patch(const LoggedArray& array) {
    ResidentArray& shadow = ShadowOf(array);
    array.given->CopyInto(shadow.host());
    shadow.Written(ResidentArray::kHost, array.writes);
  }

  void RunLoop(const LogEntry& entry) {
    std::vector<Argument> arguments = entry.arguments;
    std::deque<Pages> scratch;
    for (const LoggedArray& array : entry.arrays) {
      ResidentArray* const shadow = array.id ? &ShadowOf(array) : nullptr;
      std::byte* const data = shadow != nullptr
                                  ? shadow->host()
                                  : scratch.emplace_back(array.size, /*sparse=*/true).data();
      if (array.given) array.given->CopyInto(data);
      for (const size_t index : array.parameters) {
        auto& argument = std::get<ArrayArgument>(arguments[index]);
        argument.data = data;
        argument.resident = shadow;
      }
    }
    for (Argument& argument : arguments) {
      if (auto* sum = std::get_if<ReductionArgument>(&argument))
        sum->data = scratch.emplace_back(sum->bytes).data();
    }
    const Stopwatch stopwatch;
    LoopSettings settings{.name = entry.name, .policy = PinaPolicy()};
    if (deadline_ != kNoDeadline) settings.deadline = stopwatch.At(deadline_);
    const auto launch =
        std::make_shared<const Launch>(entry.kernel, entry.loop, std::move(arguments), runtime_);
    ExecuteLaunch(runtime_, settings, launch,
                  {.only = entry.indices, .replayed = true, .staged = staged_}, stopwatch,
                  [](LoopPlan& /*plan*/) {});
  }

  RuntimeState& runtime_;
  bool staged_;
  Deadline deadline_;
  Shadows shadows_;
};

}  // namespace

SavedBytes::SavedBytes(HostBytes array, RangeSet bytes)
    : bytes_(std::move(bytes)),
      packed_(std::make_unique_for_overwrite<std::byte[]>(Count(bytes_))) {
  for (std::byte* next = packed_.get(); const Range part : bytes_) {
    array.bytes = part;
    array.PackInto(std::exchange(next, next + part.size()));
  }
}

void SavedBytes::CopyInto(std::byte* array) const {
  for (const std::byte* next = packed_.get(); const Range part : bytes_)
    std::memcpy(array + part.begin, std::exchange(next, next + part.size()), part.size());
}

const LoggedArray* LogEntry::Find(uint64_t id) const {
  const auto found = std::ranges::find(arrays, std::optional(id), &LoggedArray::id);
  return found == arrays.end() ? nullptr : &*found;
}

uint64_t LogEntry::Memory() const {
  uint64_t bytes = sizeof *this + arguments.size() * sizeof(Argument);
  for (const Argument& argument : arguments) {
    if (const auto* value = std::get_if<ValueArgument>(&argument)) bytes += value->bytes.size();
  }
  for (const LoggedArray& array : arrays) {
    bytes += sizeof array + (array.reads.size() + array.writes.size()) * sizeof(Range);
    if (array.given) bytes += Count(array.given->bytes());
  }
  return bytes;
}

Log SliceOf(const Log& log, ArrayBytes live) {
  const auto writes_live = [&](const LoggedArray& array) {
    return array.id && !Intersection(live[*array.id], array.writes).empty();
  };
  Log slice;
  for (size_t i = log.size(); i-- > 0;) {
    if (std::ranges::none_of(log[i]->arrays, writes_live)) continue;
    slice.push_back(log[i]);
    for (const LoggedArray& array : log[i]->arrays) {
      if (array.id) live[*array.id] = Union(Difference(live[*array.id], array.writes), array.reads);
    }
  }
  std::ranges::reverse(slice);
  return slice;
}

// The first try is as fast as the loops were. Later ones leave nothing on a device to be lost.
std::optional<Shadows> Replay(RuntimeState& runtime, const Log& log, const ArrayBytes& wanted,
                              Deadline deadline) {
  for (int attempt = 0; attempt < kMostFailuresInARow && Clock::now() < deadline; ++attempt) {
    try {
      return Rerun(runtime, /*staged=*/attempt > 0, deadline).Run(log, wanted);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller reports the loss
    }
  }
  return std::nullopt;
}

}  // namespace clutil::detail
