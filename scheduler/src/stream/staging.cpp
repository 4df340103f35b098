#include "scheduler/stream/staging.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace clutil::detail {
namespace {

// Enough for all placements of seven stages on three devices, in about a millisecond.
constexpr int kMostEvaluations = 4000;
// Finds a period to a thousandth of the time that the stateless work takes on one device.
constexpr int kBisections = 10;

constexpr std::array kEngines{&EngineTimes::upload, &EngineTimes::kernel, &EngineTimes::download};

Seconds Longest(const EngineTimes& times) {
  return std::max({times.upload, times.kernel, times.download});
}

void Add(const EngineTimes& more, EngineTimes& sum) {
  for (const auto engine : kEngines) sum.*engine += more.*engine;
}

// By device, what all stateless stages would take there. One that it has not run costs it as much
// as the others do on average, beside the fastest device for each.
std::vector<std::optional<EngineTimes>> SumStateless(std::span<const StageCosts> stages) {
  std::vector<std::optional<EngineTimes>> sums(stages.front().devices.size());
  std::vector<Seconds> covered(sums.size());
  Seconds all{};
  for (const StageCosts& stage : stages) {
    Seconds least = Seconds::max();
    for (const auto& cost : stage.devices) least = std::min(least, cost ? Longest(*cost) : least);
    if (stage.stateful || least == Seconds::max() || least == Seconds::zero()) continue;
    all += least;
    for (size_t device = 0; device < sums.size(); ++device) {
      if (!stage.devices[device]) continue;
      Add(*stage.devices[device], sums[device] ? *sums[device] : sums[device].emplace());
      covered[device] += least;
    }
  }
  for (size_t device = 0; device < sums.size(); ++device) {
    if (!sums[device]) continue;
    for (const auto engine : kEngines) *sums[device].*engine *= all / covered[device];
  }
  return sums;
}

class Placer {
 public:
  explicit Placer(std::span<const StageCosts> stages)
      : stages_(stages), stateless_(SumStateless(stages)) {}

  Staging Evaluate(std::vector<std::optional<size_t>> devices) const {
    std::vector<EngineTimes> loads(stateless_.size());
    Seconds period{};
    for (size_t stage = 0; stage < devices.size(); ++stage) {
      if (!devices[stage]) continue;
      const EngineTimes& cost = *stages_[stage].devices[*devices[stage]];
      Add(cost, loads[*devices[stage]]);
      // A batch's state is its successor's input, so its three steps overlap with none of theirs.
      period = std::max(
          {period, cost.upload + cost.kernel + cost.download, Longest(loads[*devices[stage]])});
    }
    Staging staging{std::move(devices), Fill(loads, period)};
    for (const EngineTimes& load : loads)
      staging.spare.push_back(period > Seconds::zero() ? 1 - load.kernel / staging.period : 1);
    return staging;
  }

  // Dear stages first, each to its most promising device first. So the first placement is the
  // greedy one, and a partial one that is already too slow is not pursued.
  Staging Search() {
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      if (stages_[stage].stateful && Cheapest(stage) != Seconds::max()) order_.push_back(stage);
    }
    std::ranges::stable_sort(order_, std::greater(), [&](size_t stage) { return Cheapest(stage); });
    Extend(Evaluate(std::vector<std::optional<size_t>>(stages_.size())), 0);
    return std::move(best_);
  }

 private:
  Seconds Cheapest(size_t stage) const {
    Seconds least = Seconds::max();
    for (const auto& cost : stages_[stage].devices)
      least = std::min(least, cost ? cost->kernel : least);
    return least;
  }

  void Extend(const Staging& partial, size_t placed) {
    if (placed == order_.size()) {
      best_ = partial;
      return;
    }
    const size_t stage = order_[placed];
    std::vector<Staging> choices;
    for (size_t device = 0; device < stateless_.size(); ++device) {
      if (!stages_[stage].devices[device]) continue;
      std::vector<std::optional<size_t>> devices = partial.devices;
      devices[stage] = device;
      choices.push_back(Evaluate(std::move(devices)));
      ++evaluations_;
    }
    std::ranges::stable_sort(choices, {}, [&](const Staging& choice) {
      return std::pair(choice.period, stages_[stage].devices[*choice.devices[stage]]->kernel);
    });
    for (const Staging& choice : choices) {
      const bool tired = evaluations_ > kMostEvaluations && best_.period != Seconds::max();
      if (!tired && choice.period < best_.period) Extend(choice, placed + 1);
    }
  }

  // The least period, from `least` on, in which the devices have time for the stateless work too.
  Seconds Fill(std::span<const EngineTimes> loads, Seconds least) const {
    const auto suffices = [&](Seconds period) {
      double done = 0;
      for (size_t device = 0; device < loads.size(); ++device) {
        if (!stateless_[device]) continue;
        double share = 1;
        for (const auto engine : kEngines) {
          const Seconds whole = *stateless_[device].*engine;
          if (whole > Seconds::zero())
            share = std::min(share, (period - loads[device].*engine) / whole);
        }
        done += share;
      }
      return done >= 1;
    };
    Seconds alone = Seconds::max();
    for (const auto& sum : stateless_) alone = std::min(alone, sum ? Longest(*sum) : alone);
    if (alone == Seconds::max() || suffices(least)) return least;
    Seconds enough = least + alone;
    for (int step = 0; step < kBisections; ++step) {
      const Seconds middle = (least + enough) / 2;
      (suffices(middle) ? enough : least) = middle;
    }
    return enough;
  }

  std::span<const StageCosts> stages_;
  std::vector<std::optional<EngineTimes>> stateless_;
  std::vector<size_t> order_;
  Staging best_{.period = Seconds::max()};
  int evaluations_ = 0;
};

}  // namespace

Staging Evaluate(std::span<const StageCosts> stages, std::vector<std::optional<size_t>> devices) {
  return Placer(stages).Evaluate(std::move(devices));
}

Staging PlaceStages(std::span<const StageCosts> stages) { return Placer(stages).Search(); }

}  // namespace clutil::detail
