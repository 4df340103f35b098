#include "command/trials.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace clutil::tools {
namespace {

/// A smaller gain is not worth a setting that must be kept up as the program and machine change.
constexpr double kLeastGain = 1.03;

}  // namespace

void Timings::Add(Seconds time) { sorted.insert(std::ranges::upper_bound(sorted, time), time); }

Seconds Timings::Quantile(double share) const {
  const double place = share * static_cast<double>(sorted.size() - 1);
  return Seconds(std::lerp(sorted[static_cast<size_t>(place)].count(),
                           sorted[static_cast<size_t>(std::ceil(place))].count(),
                           place - std::floor(place)));
}

std::vector<Trial> PlanTrials(std::span<const UsedDevice> devices,
                              std::span<const std::string> policies) {
  std::vector<Trial> trials;
  std::set<std::multiset<std::string>> planned;
  const auto plan = [&](const auto& takes) {
    std::vector<size_t> indices;
    std::multiset<std::string> names;
    for (const UsedDevice& device : devices) {
      if (!takes(device)) continue;
      indices.push_back(device.index);
      names.insert(device.name);
    }
    // Equal cards may sit in unequal slots.
    if (indices.size() == 1) names = {std::to_string(indices[0])};
    if (indices.empty() || !planned.insert(names).second) return;
    const bool shared = indices.size() > 1 || devices.size() == 1;
    for (const std::string& policy : shared ? policies : policies.first(1)) {
      trials.push_back({policy, indices});
    }
  };
  plan([](const UsedDevice&) { return true; });
  plan([](const UsedDevice& device) { return !device.is_cpu; });
  for (const UsedDevice& one : devices)
    plan([&](const UsedDevice& other) { return &other == &one; });
  for (const UsedDevice& one : devices)
    plan([&](const UsedDevice& other) { return &other != &one; });
  return trials;
}

const Trial& Choose(std::span<const Trial> trials) {
  const Trial& usual = trials.front();
  const Trial* best = &usual;
  for (const Trial& trial : trials) {
    const bool better = trial.problem.empty() &&
                        trial.loops.median() * kLeastGain < usual.loops.median() &&
                        trial.loops.Quantile(0.75) < usual.loops.Quantile(0.25);
    if (better && trial.loops.median() < best->loops.median()) best = &trial;
  }
  return *best;
}

}  // namespace clutil::tools
