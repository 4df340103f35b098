#include "executor/transaction.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

// Vectors are copied into the log only if that costs less than writing the results through. That
// moves each byte down and later up, which is like copying two.
constexpr uint64_t kCopiedPerWritten = 2;
// Where a loop builds on `Array`s, the copies pile up and force checkpoints, so they must be far
// less
constexpr uint64_t kWrittenPerCopiedAgain = 8;
// or small.
constexpr uint64_t kSmallCopy = 1 << 20;

// Of the caller's own arrays, what the kernel reads.
RangeSet InputOf(const SlicedArray& array, Range indices) {
  return !array.resident() && array.plan().read() ? array.Touched(indices) : RangeSet();
}

// Why running it later might not give the same; empty if it would.
std::string_view WhyNotRepeatable(const Launch& launch) {
  if (launch.has_effects()) return "the kernel does more than write its arrays";
  const auto synchronises = [](const ArrayPlan& array) {
    return !array.footprint.synchronisation.empty() && array.reduction == AtomicOp{};
  };
  if (launch.plan().one_launch || std::ranges::any_of(launch.plan().arrays, synchronises))
    return "they depend on the order of the work-items";
  if (launch.kernel().has_host_variant()) return "a C++ variant cannot be called again later";
  for (const Argument& argument : launch.arguments()) {
    if (std::holds_alternative<PerDeviceArgument>(argument))
      return "a PerDevice argument may have changed by the time they are lost";
    const auto* array = std::get_if<ArrayArgument>(&argument);
    if (array != nullptr && array->map && !array->exact)
      return "a Mapped function cannot be called again later";
  }
  return {};
}

Argument WithoutMemory(Argument argument) {
  if (auto* array = std::get_if<ArrayArgument>(&argument)) {
    array->data = nullptr;
    array->resident = nullptr;
    array->run_bytes = array->pitch_bytes = 0;
  } else if (auto* sum = std::get_if<ReductionArgument>(&argument)) {
    sum->data = nullptr;
    sum->fold = [](std::byte* /*into*/, const std::byte* /*from*/, size_t /*count*/) {};
  }
  return argument;
}

}  // namespace

Transaction::Transaction(RecoveryLog& log, const Launch& launch, Range indices, Deadline deadline,
                         std::string_view name, std::string_view hindrance)
    : log_(log), launch_(launch), indices_(indices), deadline_(deadline) {
  const auto output = [](const SlicedArray& array) { return array.resident() && array.written(); };
  if (indices.empty() || std::ranges::none_of(launch.arrays(), output) || !log.enabled()) return;
  uint64_t written = 0;
  uint64_t copied = 0;
  bool builds = false;
  for (const SlicedArray& array : launch.arrays()) {
    written += output(array) ? Count(array.Writes(indices)) : 0;
    builds |= array.resident() && array.read();
    copied += Count(InputOf(array, indices));
  }
  hindrance_ = hindrance.empty() ? WhyNotRepeatable(launch) : hindrance;
  const uint64_t worth = builds ? written / kWrittenPerCopiedAgain : kCopiedPerWritten * written;
  if (hindrance_.empty() && copied > std::max(worth, kSmallCopy))
    hindrance_ = "that costs less than keeping a copy of the other arrays";
  if (hindrance_.empty()) Describe(name);
  if (log.Begin(launch, indices, entry_ ? std::optional(copied) : std::nullopt, deadline)) {
    protection_ = Protection::kLogged;
    stopwatch_ = {};
    return;
  }
  if (std::exchange(entry_, nullptr))
    hindrance_ = "there is no room for the copies to recover them";
  protection_ = Protection::kWriteThrough;
}

Transaction::~Transaction() {
  if (protection_ == Protection::kNone) return;
  const bool took_effect = entry_ && !entry_->indices.empty();
  log_.End(launch_, indices_, protection_ == Protection::kLogged, took_effect ? entry_ : nullptr);
}

void Transaction::Describe(std::string_view name) {
  entry_ = std::make_shared<LogEntry>(
      LogEntry{{}, launch_.shared_kernel(), launch_.given_loop(), std::string(name)});
  entry_->arguments.reserve(launch_.arguments().size());
  for (const Argument& argument : launch_.arguments())
    entry_->arguments.push_back(WithoutMemory(argument));
  for (const SlicedArray& array : launch_.arrays()) {
    LoggedArray& logged = entry_->arrays.emplace_back();
    logged.parameters = array.plan().parameters;
    logged.size = array.resident() ? array.resident()->bytes() : array.size_bytes();
    if (array.resident()) logged.id = array.resident()->id();
    if (RangeSet input = InputOf(array, indices_); !input.empty())
      logged.given = std::make_shared<const SavedBytes>(array.Host({}), std::move(input));
  }
}

void Transaction::SetIndices(LogEntry& entry, const RangeSet& done) const {
  entry.indices = done;
  entry.time = stopwatch_.Now();
  for (size_t i = 0; i < entry.arrays.size(); ++i) {
    const SlicedArray& array = launch_.arrays()[i];
    LoggedArray& logged = entry.arrays[i];
    for (const Range indices : done) {
      if (!logged.id) break;
      if (array.read()) logged.reads = Union(logged.reads, array.Touched(indices));
      logged.writes = Union(logged.writes, array.Writes(indices));
    }
  }
}

bool Transaction::Recover(const DataLost& loss, const RangeSet& done) const {
  std::shared_ptr<LogEntry> so_far;
  if (entry_ && !done.empty()) SetIndices(*(so_far = std::make_shared<LogEntry>(*entry_)), done);
  return log_.Recover(loss, deadline_, protection_ == Protection::kNone ? nullptr : &launch_,
                      so_far);
}

void Transaction::Commit(const RangeSet& done) {
  if (entry_) SetIndices(*entry_, done);
}

// Whoever needs the bytes next finds them lost, and the log has them as they were.
void Transaction::Rollback(const RangeSet& done) const {
  for (const SlicedArray& array : launch_.arrays()) {
    if (!entry_ || !array.resident()) continue;
    for (const Range indices : array.whole() ? SetOf(indices_) : done)
      array.resident()->Lost(array.Writes(indices));
  }
}

}  // namespace clutil::detail
