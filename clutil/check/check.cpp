#include "check/check.hpp"

#include <fmt/core.h>

#include "check/agreement.hpp"
#include "check/checker.hpp"

namespace clutil::detail {
namespace {

std::string Subject(const Launch& launch, const VariantLayout& layout) {
  const LogicalKernel& kernel = launch.kernel();
  return kernel.combined()
             ? fmt::format("variant \"{}\" of kernel {}", layout.variant().name, kernel.name())
             : "kernel " + kernel.name();
}

std::string NotChecked(const Launch& launch, const VariantLayout& layout, std::string_view cause) {
  return fmt::format("{} was not checked: {}", Subject(launch, layout), cause);
}

// Compares the variant's results with the `first`, or makes them that.
std::string Examine(const Launch& launch, const DeviceAssignment& assignment, const Target& target,
                    std::optional<VariantResult>& first) {
  if (assignment.indices.empty()) return {};
  Checker checker(launch, assignment, target);
  std::optional<Snapshot> contents;
  try {
    contents = checker.Run();
  } catch (const Error& error) {
    if (!launch.kernel().combined() || error.status() != CL_INVALID_ARG_VALUE) throw;
    throw Error(fmt::format("{} (in variant \"{}\")", error.what(), target.layout->variant().name),
                error.status());
  }
  if (!contents) {
    return Subject(launch, *target.layout) +
           " gives varying results, so only its writes were checked";
  }
  VariantResult result{target.layout->variant().name, std::move(*contents)};
  if (first) return CheckAgreement(checker.experiment(), *first, result);
  first = std::move(result);
  return {};
}

std::string CheckVariant(const Launch& launch, const VariantLayout& layout, RuntimeState& runtime,
                         std::optional<VariantResult>& first) {
  std::string note = NotChecked(launch, layout, "no device answers");
  for (const bool cpu : {true, false}) {
    for (size_t i = 0; i < launch.devices(); ++i) {
      DeviceResources& resources = *runtime.resources[i];
      if ((resources.device().info().type == DeviceType::kCpu) != cpu) continue;
      if (!layout.target(i).usable() || resources.health().Stuck()) continue;
      try {
        const DeviceResources::Lease queues = resources.Borrow();
        return Examine(launch, {i, *queues, launch.loop().indices()}, layout.target(i), first);
      } catch (const DriverError& cause) {
        note = NotChecked(launch, layout, cause.what());
      }
    }
  }
  return note;
}

}  // namespace

std::string CheckLaunch(const Launch& launch, const DeviceAssignment& assignment) {
  const Target& target = *launch.FirstTarget(assignment.device);
  std::optional<VariantResult> result;
  try {
    return Examine(launch, assignment, target, result);
  } catch (const DriverError& cause) {
    return NotChecked(launch, *target.layout, cause.what());
  }
}

std::vector<std::string> CheckLoop(const Launch& launch, RuntimeState& runtime) {
  std::vector<std::string> notes;
  std::optional<VariantResult> first;
  for (const VariantLayout& layout : launch.layouts()) {
    if (layout.usable()) notes.push_back(CheckVariant(launch, layout, runtime, first));
  }
  std::erase(notes, "");
  return notes;
}

}  // namespace clutil::detail
