#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "api/internals.hpp"
#include "api/run_loop.hpp"
#include "check/check.hpp"
#include "clutil/parallel_for.hpp"
#include "devices/process.hpp"
#include "executor/launch_loop.hpp"
#include "executor/recent_calls.hpp"
#include "launch/split_dimension.hpp"

namespace clutil::detail {
namespace {

// The same launch across its `better_split`; null if it has none, or that would suit fewer devices.
std::shared_ptr<const Launch> SplitBetter(const Launch& launch, const Kernel& kernel,
                                          const Geometry& loop) try {
  if (!launch.plan().better_split || launch.devices() == 1) return nullptr;
  auto across = std::make_shared<const Launch>(Internals::Of(kernel),
                                               loop.SplitAcross(*launch.plan().better_split),
                                               launch.arguments(), *Internals::RuntimeOf(kernel));
  for (size_t i = 0; i < launch.devices(); ++i) {
    if (launch.FirstTarget(i) != nullptr && across->FirstTarget(i) == nullptr) return nullptr;
  }
  return across;
} catch (const NoDeviceCanRun&) {
  return nullptr;
}

// The caller counts in the last dimension, of which every index has then run in part.
[[noreturn]] void ThrowInLastDimension(const LoopError& error, const Geometry& loop) {
  Report report = error.report();
  const bool begun = !error.uncertain().empty() || report.unfinished != SetOf(loop.indices());
  const RangeSet all = SetOf(loop.SplitAcross(loop.last()).indices());
  report.unfinished = begun ? RangeSet() : all;
  const std::string what =
      fmt::format("{}\nThose are indices of dimension {}.", error.what(), loop.split());
  throw LoopError(Error(what, error.status()), std::move(report), begun ? all : RangeSet());
}

Geometry GeometryOf(const LoopSettings& settings, const LogicalKernel& kernel,
                    std::span<const Argument> arguments) {
  LoopSettings reduced = settings;
  DropUnitDimensions(reduced, kernel, arguments);
  Geometry geometry = Geometry::Of(reduced);
  const auto built_for_size = [&](const KernelVariant& variant) {
    return variant.compiled &&
           LoopEncoding(variant.compiled->program().use(), geometry).built_for_size();
  };
  if (settings.may_build || std::ranges::none_of(kernel.variants(), built_for_size))
    return geometry;
  geometry = Geometry::Of(settings);
  geometry.uncut = true;
  return geometry;
}

std::shared_ptr<const Launch> Validate(const LoopSettings& settings, const Kernel& kernel,
                                       std::vector<Argument> arguments) {
  const Geometry geometry = GeometryOf(settings, *Internals::Of(kernel), arguments);
  auto launch = std::make_shared<const Launch>(Internals::Of(kernel), geometry,
                                               std::move(arguments), *Internals::RuntimeOf(kernel));
  if (IsWatched(settings) || !settings.may_build) return launch;
  auto across = SplitBetter(*launch, kernel, geometry);
  return across ? across : launch;
}

}  // namespace

Report RunKernel(const Loop& loop, const Kernel& kernel, std::vector<Argument> arguments) {
  const LibraryCall library_call;
  const Stopwatch stopwatch;
  const std::shared_ptr<RuntimeState> runtime = Internals::RuntimeOf(kernel);
  const LoopSettings& settings = Internals::Of(loop);
  std::shared_ptr<const Launch> launch;
  const auto run = [&](LoopContext context) {
    context.required_device = settings.device;
    try {
      return RunLaunch(*runtime, settings, launch, std::move(context), stopwatch);
    } catch (const LoopError& error) {
      if (launch->loop().other_split) ThrowInLastDimension(error, launch->loop());
      throw;
    }
  };
  if (!RecentCall::CanRecur(settings, *Internals::Of(kernel), arguments)) {
    launch = Validate(settings, kernel, std::move(arguments));
    return run({});
  }
  std::unique_ptr<RecentCall> call =
      runtime->calls->Take(settings, *Internals::Of(kernel), arguments);
  std::optional<Report> report = call->Repeat(arguments, stopwatch);
  if (!report) {
    launch = call->LaunchFor(arguments);
    if (!launch) launch = Validate(settings, kernel, std::move(arguments));
    report = call->Execute(launch, *runtime, run);
  }
  runtime->calls->Keep(std::move(call));
  return std::move(*report);
}

Report RunLaunch(RuntimeState& runtime, const LoopSettings& settings,
                 const std::shared_ptr<const Launch>& launch, LoopContext context,
                 Stopwatch stopwatch) {
  const auto prepare = [&](LoopPlan& plan) {
    if (const std::optional<uint32_t> split = launch->loop().other_split)
      plan.notes.push_back(fmt::format("dimension {} was split, as that moves the least", *split));
    if (!runtime.settings.check || plan.context.source) return;  // others may already be at work
    std::ranges::move(CheckLoop(*launch, runtime), std::back_inserter(plan.notes));
    plan.stopwatch = {};
  };
  return ExecuteLaunch(runtime, settings, launch, std::move(context), stopwatch, prepare);
}

}  // namespace clutil::detail
