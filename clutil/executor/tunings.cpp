#include "executor/tunings.hpp"

#include <algorithm>

#include "scheduler/priors.hpp"

namespace clutil::detail {
namespace {

// A device that ran less than this share of a loop was given no more than its first probes.
constexpr double kStarvedShare = 0.002;

}  // namespace

void Tunings::Recall(LoopState& loop, const LoopModel* prior, bool repeatable) {
  prior_ = prior;
  usable_ = static_cast<size_t>(std::ranges::count_if(loop.devices, &DeviceState::usable));
  const std::vector<const DeviceModel*> priors = MatchDevices(loop, prior);
  entries_.assign(priors.size(), {});
  for (size_t i = 0; i < entries_.size(); ++i) {
    // One that is not usable now may yet stand in for the others.
    if (launch_.FirstTarget(i) == nullptr) continue;
    Entry& entry =
        entries_[i] = {priors[i]->tuning, priors[i], loop.devices[i].usable && !repeatable};
    std::optional<Target> target = TargetFor(launch_, i, entry.tuning.best);
    entry.first_call = !target;
    if (!target) {
      // What is known of a variant that only this loop cannot use is kept for the next.
      entry.tuned &= std::ranges::count(launch_.kernel().variants(), entry.tuning.best.variant,
                                        &KernelVariant::name) == 0;
      const SimulatedDevice* const probed = runtime_.probed[i];
      const bool falsely_shared = loop.devices[i].shares_memory && !loop.devices[i].is_cpu &&
                                  probed != nullptr && probed->link_bytes_per_second > 0;
      target = *launch_.FirstTarget(i);
      entry.tuning = {{target->layout->variant().name, {}, falsely_shared}};
    }
    loop.devices[i].grain = target->layout->BestGrain(loop.grain, target->groups);
    loop.devices[i].shares_memory &= !entry.tuning.best.copied;
  }
}

Tuner Tunings::MakeTuner(size_t device, bool backup) const {
  const Entry& entry = entries_[device];
  if (backup || !entry.tuned) return Tuner(entry.tuning);
  const Geometry& loop = launch_.loop();
  return Tuner(entry.tuning,
               {.indices = loop.indices(),
                .grain = loop.grain,
                .items_per_index = loop.items_per_index(),
                .share = 1 / static_cast<double>(usable_),
                .first_call = entry.first_call,
                .has_variants = launch_.layouts().size() > 1,
                .alternatives = [&launch = launch_, device](const LaunchConfig& best) {
                  return AlternativesTo(launch, device, best);
                }});
}

void Tunings::Collect(size_t device, const Tuner& tuner, DeviceReport& report) {
  Entry& entry = entries_[device];
  const Geometry& loop = launch_.loop();
  entry.tuning = tuner.tuning();
  entry.disturbed = tuner.disturbed();
  entry.starved =
      static_cast<double>(report.items) < kStarvedShare * static_cast<double>(loop.items());
  if (launch_.kernel().combined()) report.variant = entry.tuning.best.variant;
  report.tuning = TuningText(launch_, device, entry.tuning.best);
}

void Tunings::Learn(const LoopState& loop, std::optional<LoopModel>& model) const {
  if (std::ranges::none_of(entries_, &Entry::tuned)) return;
  const bool measures = model.has_value();
  if (!model) model = CarryOver(loop, MatchDevices(loop, prior_), prior_);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (!entry.tuned || !loop.devices[i].usable) continue;
    DeviceModel& device = model->devices[i];
    if (entry.disturbed && entry.prior->measured()) device = *entry.prior;
    device.tuning = entry.tuning;
    const bool passed_over =
        measures && entry.starved && device.measured() && launch_.layouts().size() > 1;
    if (passed_over && ShowAnotherVariant(UsableVariants(launch_, i), device.tuning)) {
      MakeDueForRetry(device);
    }
  }
}

}  // namespace clutil::detail
