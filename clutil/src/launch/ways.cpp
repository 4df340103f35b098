#include "clutil/src/launch/ways.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clutil::detail {
namespace {

// Parts for each thread, so that C++ is timed with its threads balanced.
constexpr uint64_t kHostPartsPerThread = 8;

uint64_t Filling(const Launch& launch, size_t device, const Target& target) {
  if (target.on_host()) return kHostPartsPerThread * launch.device(device).info().compute_units;
  return FillingIndices(target.form->grid(), target.groups) * target.form->tile();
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
  for (const Form& form : launch.forms()) {
    if (form.target(device).usable()) names.push_back(form.variant().name);
  }
  return names;
}

std::optional<Target> TargetFor(const Launch& launch, size_t device, const Way& way) {
  for (const Form& form : launch.forms()) {
    if (form.variant().name != way.variant || !form.target(device).usable()) continue;
    Target target = form.target(device);
    target.groups.tuned = way.group;
    target.copied = way.copied;
    return target;
  }
  return std::nullopt;
}

bool SamePlacement(const Target& a, const Target& b) {
  if (a.on_host() || b.on_host()) return a.on_host() && b.on_host();
  return a.entry->sliced == b.entry->sliced && a.copied == b.copied;
}

std::vector<Rival> RivalsOf(const Launch& launch, size_t device, const Way& best) {
  const Target holder = TargetFor(launch, device, best).value();
  const bool cpu = launch.device(device).info().type == DeviceType::kCpu;
  std::vector<Rival> rivals;
  const auto add = [&](const Way& way) {
    if (way == best) return;
    const Target target = TargetFor(launch, device, way).value();
    rivals.push_back({
        .way = way,
        .filling = std::max(Filling(launch, device, holder), Filling(launch, device, target)),
        .compiles = cpu && !target.on_host(),
        .whole_loops = launch.whole_output(/*or_scattered=*/true) && !SamePlacement(holder, target),
    });
  };
  for (const std::string& variant : UsableVariants(launch, device)) {
    if (variant != best.variant) add({variant, {}, best.copied});
  }
  if (!holder.on_host()) {
    for (const auto& group : GroupsToTry(holder.form->grid(), holder.groups)) {
      add({best.variant, group, best.copied});
    }
  }
  if (MayGainByCopies(launch, device)) add({best.variant, best.group, !best.copied});
  // A device that never gets a whole loop would wait for ever at those.
  std::stable_partition(rivals.begin(), rivals.end(),
                        [](const Rival& rival) { return !rival.whole_loops; });
  return rivals;
}

std::string TuningText(const Launch& launch, size_t device, const Way& way) {
  std::string text;
  const std::optional<Target> target =
      way.group[0] != 0 ? TargetFor(launch, device, way) : std::nullopt;
  if (target && !target->on_host() && !target->form->grid().has_group()) {
    const NdRange grid = target->form->Cover(launch.loop().indices(), target->groups).front();
    text =
        fmt::format("groups of {}", fmt::join(std::span(grid.local).first(grid.dimensions), " x "));
  }
  if (way.copied) text += text.empty() ? "copied" : ", copied";
  return text;
}

}  // namespace clutil::detail
