#include "executor/recent_calls.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "executor/loop_plan.hpp"
#include "executor/scalar_watch.hpp"

namespace clutil::detail {
namespace {

// Holds a time step of a dozen kernels whose arrays change places.
constexpr size_t kMostCalls = 32;
// The policy sees a call again after repeats of this much time, to which that adds about 1%.
constexpr Seconds kTimeInRepeats{4e-3};
// While it is still learning it sees more: each execution allows so many more repeats than the
// last.
constexpr size_t kRepeatsPerExecution = 4;

auto Identity(const ArrayArgument& array) {
  return std::tie(array.data, array.bytes, array.resident, array.mode, array.type, array.run_bytes,
                  array.pitch_bytes, array.pattern, array.patterns_given, array.elements_each,
                  array.halo_before, array.halo_after, array.awaited);
}

// `known` is as a launch has it, which may have found that a value stands for an array.
bool IsLike(const Argument& given, const Argument& known) {
  const auto* value = std::get_if<ValueArgument>(&given);
  if (const auto* array = std::get_if<ArrayArgument>(&known)) {
    const ArrayArgument* own =
        value && value->as_array ? &*value->as_array : std::get_if<ArrayArgument>(&given);
    return own != nullptr && Identity(*own) == Identity(*array);
  }
  if (given.index() != known.index()) return false;
  if (value != nullptr) return value->type == std::get<ValueArgument>(known).type;
  const auto& local = std::get<LocalArgument>(given);
  return local.type == std::get<LocalArgument>(known).type &&
         local.count == std::get<LocalArgument>(known).count;
}

bool IsSameScalar(const Argument& given, const Argument& known) {
  const auto* value = std::get_if<ValueArgument>(&known);
  return value == nullptr || value->bytes == std::get<ValueArgument>(given).bytes;
}

// An integer that changes its sign may be refused.
bool KeepsSign(const Argument& given, const Argument& known) {
  const auto* value = std::get_if<ValueArgument>(&known);
  if (value == nullptr || value->type.number == Number::kNone ||
      value->type.number == Number::kFloat)
    return true;
  const std::string& bytes = std::get<ValueArgument>(given).bytes;
  for (size_t top = value->type.lane_size - 1; top < bytes.size(); top += value->type.lane_size) {
    if (((bytes[top] ^ value->bytes[top]) & 0x80) != 0) return false;
  }
  return true;
}

}  // namespace

// A function of the user's may give something else each time, and must not outlive its call.
bool RecentCall::CanRecur(const LoopSettings& loop, const LogicalKernel& kernel,
                          std::span<const Argument> arguments) {
  const auto has_function = [](const Argument& argument) {
    const auto* array = std::get_if<ArrayArgument>(&argument);
    return (array != nullptr && array->map) ||
           std::holds_alternative<ReductionArgument>(argument) ||
           std::holds_alternative<PerDeviceArgument>(argument);
  };
  return !loop.policy && !IsWatched(loop) && !kernel.has_host_variant() &&
         std::ranges::none_of(arguments, has_function);
}

bool RecentCall::Matches(const LoopSettings& loop, const LogicalKernel& kernel,
                         std::span<const Argument> arguments) const {
  const auto shape = [](const LoopSettings& of) {
    return std::tie(of.size, of.dimensions, of.offset, of.group, of.name, of.device, of.may_build);
  };
  if (&kernel != kernel_ || shape(loop) != shape(loop_)) return false;
  const std::vector<Argument>& known = launch_->arguments();
  if (!std::ranges::equal(arguments, known, IsLike)) return false;
  for (size_t i = 0; i < known.size(); ++i) {
    if (!IsSameScalar(arguments[i], known[i]) && kernel.FootprintDependsOn(i)) return false;
  }
  return true;
}

std::shared_ptr<const Launch> RecentCall::LaunchFor(std::span<const Argument> arguments) const {
  const bool same = launch_ && std::ranges::equal(arguments, launch_->arguments(), IsSameScalar);
  return same ? launch_ : nullptr;
}

std::optional<Report> RecentCall::Repeat(std::span<const Argument> arguments,
                                         const Stopwatch& stopwatch) {
  if (!repeater_ || repeats_left_ == 0 || repeats_.time > kTimeInRepeats) return std::nullopt;
  if (std::ranges::equal(arguments, launch_->arguments(), IsSameScalar)) {
    arguments = {};
  } else if (!std::ranges::equal(arguments, launch_->arguments(), KeepsSign) ||
             !ScalarWatch(arguments).AreFamiliarTo(repeater_->model())) {
    return std::nullopt;
  }
  --repeats_left_;
  return repeater_->Run(arguments, stopwatch, repeats_);
}

Report RecentCall::Execute(std::shared_ptr<const Launch> launch, RuntimeState& runtime,
                           const std::function<Report(LoopContext)>& run) {
  if (repeater_) repeater_->Teach();
  repeater_.reset();
  launch_ = std::move(launch);
  Repeats repeats = std::exchange(repeats_, {});
  LoopContext context{.repeats = &repeats};
  for (const auto& [chunk, failure] : repeats.begun) {
    if (!context.only) context.only = SetOf(launch_->loop().indices());
    if (!failure.any() || !failure.uncertain.empty()) Remove(*context.only, chunk.range);
  }
  std::vector<ChunkRecord> chunks;
  context.observer = [&](const ChunkRecord& chunk) {
    if (chunks.size() <= launch_->devices()) chunks.push_back(chunk);
  };
  Report report = run(std::move(context));

  repeats_left_ = std::min(repeats.most, kRepeatsPerExecution * executions_++);
  const auto on_trial = [](const DeviceModel& device) { return device.tuning.trial.has_value(); };
  if (repeats_left_ > 0 && report.seconds < kTimeInRepeats && !runtime.settings.check &&
      Repeater::Suits(*launch_, chunks, runtime) &&
      !(kernel_->combined() && std::ranges::any_of(repeats.model->devices, on_trial))) {
    repeater_.emplace(*launch_, runtime, chunks, report, std::move(repeats));
  }
  return report;
}

std::unique_ptr<RecentCall> RecentCalls::Take(const LoopSettings& loop, const LogicalKernel& kernel,
                                              std::span<const Argument> arguments) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::find_if(calls_.rbegin(), calls_.rend(), [&](const auto& call) {
    return call->Matches(loop, kernel, arguments);
  });
  if (found == calls_.rend()) return std::make_unique<RecentCall>(loop, kernel);
  std::unique_ptr<RecentCall> call = std::move(*found);
  calls_.erase(std::next(found).base());
  return call;
}

void RecentCalls::Keep(std::unique_ptr<RecentCall> call) {
  std::unique_ptr<RecentCall> oldest;  // ends after the lock, as that calls the driver
  const std::scoped_lock lock(mutex_);
  calls_.push_back(std::move(call));
  if (calls_.size() <= kMostCalls) return;
  oldest = std::move(calls_.front());
  calls_.erase(calls_.begin());
}

}  // namespace clutil::detail
