#include "launch/configs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clutil::detail {
namespace {

// Parts for each thread, so that C++ is timed with its threads balanced.
constexpr uint64_t kHostPartsPerThread = 8;

uint64_t Filling(const Launch& launch, size_t device, const Target& target) {
  if (target.on_host()) return kHostPartsPerThread * launch.device(device).info().compute_units;
  return FillingIndices(target.layout->grid(), target.groups) * target.layout->tile();
}

// A CPU's memory is the host's. An integrated GPU's driver may say so too, and yet copy behind the
// scenes, or reach the host's pages more slowly than its own.
bool MayGainByCopies(const Launch& launch, size_t device) {
  const DeviceInfo& info = launch.device(device).info();
  return info.type != DeviceType::kCpu && info.shares_host_memory && !launch.arrays().empty();
}

}  // namespace

std::vector<std::string> UsableVariants(const Launch& launch, size_t device) {
  std::vector<std::string> names;
  for (const VariantLayout& layout : launch.layouts()) {
    if (layout.target(device).usable()) names.push_back(layout.variant().name);
  }
  return names;
}

std::optional<Target> TargetFor(const Launch& launch, size_t device, const LaunchConfig& config) {
  for (const VariantLayout& layout : launch.layouts()) {
    if (layout.variant().name != config.variant || !layout.target(device).usable()) continue;
    Target target = layout.target(device);
    target.groups.tuned = config.group;
    target.copied = config.copied;
    return target;
  }
  return std::nullopt;
}

bool SamePlacement(const Target& a, const Target& b) {
  if (a.on_host() || b.on_host()) return a.on_host() && b.on_host();
  return a.entry->sliced == b.entry->sliced && a.copied == b.copied;
}

std::vector<Alternative> AlternativesTo(const Launch& launch, size_t device,
                                        const LaunchConfig& best) {
  const Target holder = TargetFor(launch, device, best).value();
  const bool cpu = launch.device(device).info().type == DeviceType::kCpu;
  std::vector<Alternative> alternatives;
  const auto add = [&](const LaunchConfig& config) {
    if (config == best) return;
    const Target target = TargetFor(launch, device, config).value();
    alternatives.push_back({
        .config = config,
        .filling = std::max(Filling(launch, device, holder), Filling(launch, device, target)),
        .compiles = cpu && !target.on_host(),
        .whole_loops = launch.has_whole_output() && !SamePlacement(holder, target),
    });
  };
  for (const std::string& variant : UsableVariants(launch, device)) {
    if (variant != best.variant) add({variant, {}, best.copied});
  }
  if (!holder.on_host()) {
    for (const auto& group : GroupsToTry(holder.layout->grid(), holder.groups)) {
      add({best.variant, group, best.copied});
    }
  }
  if (MayGainByCopies(launch, device)) add({best.variant, best.group, !best.copied});
  // A device that never gets a whole loop would wait for ever at those.
  std::stable_partition(alternatives.begin(), alternatives.end(),
                        [](const Alternative& alternative) { return !alternative.whole_loops; });
  return alternatives;
}

std::string TuningText(const Launch& launch, size_t device, const LaunchConfig& config) {
  std::string text;
  const std::optional<Target> target =
      config.group[0] != 0 ? TargetFor(launch, device, config) : std::nullopt;
  if (target && !target->on_host() && !target->layout->grid().has_group()) {
    const NdRange grid = target->layout->Cover(launch.loop().indices(), target->groups).front();
    text =
        fmt::format("groups of {}", fmt::join(std::span(grid.local).first(grid.dimensions), " x "));
  }
  if (config.copied) text += text.empty() ? "copied" : ", copied";
  return text;
}

}  // namespace clutil::detail
