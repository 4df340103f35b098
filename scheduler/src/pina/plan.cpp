#include "scheduler/pina/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clutil::detail {
namespace {

/// Bids over this many times the best win nothing; the bound keeps their powers representable.
constexpr float kHopelessBid = 10.0F;
/// A device is believed to share the others' shape with this weight, in squared log cost: noise
/// does not shake the belief, but two cells whose costs are a factor of 2.7 apart halve it.
constexpr float kSharedPrior = 0.5F;
/// Devices whose log costs stray from each other's shape by up to this much are only noisy,
constexpr float kNoisyMisfit = 0.15F;
/// and those that stray by this much have specialities.
constexpr float kSpecialMisfit = 0.45F;

float Dot(const Cells& a, const Cells& b) {
  // Independent partial sums, which the compiler may keep in one vector.
  std::array<float, 8> sums{};
  for (size_t cell = 0; cell < kCells; cell += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[cell + lane] * b[cell + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

float Sum(const Cells& cells) {
  Cells ones;
  ones.fill(1);
  return Dot(cells, ones);
}

/// A weighted mean in each cell, to which devices can be added and from which they can be taken.
struct Consensus {
  Cells sum{};
  Cells weight{};

  void Add(const SpeedEstimator& estimator, float level, float sign) {
    for (size_t cell = 0; cell < kCells; ++cell) {
      sum[cell] += sign * estimator.weight()[cell] * (estimator.log_cost()[cell] - level);
      weight[cell] += sign * estimator.weight()[cell];
    }
  }

  Interpolation Curve() const {
    constexpr float kRounding = 1e-4F;  // What taking a device away may leave of its weight.
    Cells mean;
    Cells known;
    for (size_t cell = 0; cell < kCells; ++cell) {
      mean[cell] = sum[cell] / std::max(weight[cell], kRounding);
      known[cell] = weight[cell] - kRounding;
    }
    return Interpolate(mean, known);
  }
};

/// The two lowest entries in each cell.
class TwoLowest {
 public:
  TwoLowest() {
    first_.fill(HUGE_VALF);
    second_.fill(HUGE_VALF);
  }

  void Enter(size_t cell, float entry) {
    const float first = first_[cell];
    const float second = second_[cell];
    second_[cell] = std::min(second, std::max(first, entry));
    first_[cell] = std::min(first, entry);
  }
  /// The lowest of those other than `entry`.
  float BestBut(size_t cell, float entry) const {
    const float first = first_[cell];
    const float second = second_[cell];
    return entry == first ? second : first;
  }

 private:
  Cells first_;
  Cells second_;
};

/// A device's measurements against a shape, judged most where the shape is best known.
struct Regression {
  float level = 0;     ///< The mean of their differences.
  float centre = 0;    ///< The mean of the shape.
  float slope = 1;     ///< Of the measurements against the shape.
  float misfit = 0;    ///< The weighted sum of the squares by which they stray from it,
  float evidence = 0;  ///< and that of the weights.
};

/// Without evidence the slope is the `usual` one.
Regression Regress(const SpeedEstimator& estimator, const Interpolation& shape, float usual) {
  constexpr float kLeastSay = 1e-6F;  // With no shape at all, the level is the device's mean.
  Cells say;
  for (size_t cell = 0; cell < kCells; ++cell) {
    const float confidence = shape.confidence[cell] * shape.confidence[cell];
    say[cell] = estimator.weight()[cell] * (confidence * confidence * confidence + kLeastSay);
  }
  const float evidence = Sum(say);
  const float own = Dot(say, estimator.log_cost()) / evidence;
  const float centre = Dot(say, shape.value) / evidence;
  Cells x;
  Cells y;
  float misfit = 0;
  for (size_t cell = 0; cell < kCells; ++cell) {
    x[cell] = shape.value[cell] - centre;
    y[cell] = estimator.log_cost()[cell] - own;
    misfit += say[cell] * (y[cell] - x[cell]) * (y[cell] - x[cell]);
    say[cell] *= x[cell];
  }
  const float slope = (Dot(say, y) + usual * kSharedPrior) / (Dot(say, x) + kSharedPrior);
  return {own - centre, centre, std::clamp(slope, -1.0F, 1.0F), misfit, evidence};
}

}  // namespace

void Plan::Update(const LoopState& loop, const Grid& grid,
                  std::span<const SpeedEstimator> estimators) {
  FitShape(estimators);
  for (size_t device = 0; device < devices_.size(); ++device) {
    devices_[device].active = TakesPart(loop.devices[device], estimators[device]);
    devices_[device].price = 0;
    if (estimators[device].measured()) Predict(estimators[device], devices_[device]);
  }
  if (loop.remaining == 0 || std::ranges::none_of(devices_, &DevicePlan::active)) return;

  Cells free{};
  for (const Range region : loop.free) {
    const Span span = grid.SpanOf(region);
    span.ForEachCell([&](size_t cell, double length) {
      free[cell] += static_cast<float>(length * grid.indices_per_cell());
    });
    free[span.first_cell()] = std::max(free[span.first_cell()], 1.0F);
  }
  SetPrices(free);
  Auction(free);
  Rank();
  const float mean = Dot(free, shape_.value) / static_cast<float>(loop.remaining);
  for (size_t cell = 0; cell < kCells; ++cell) dearness_[cell] = shape_.value[cell] - mean;
  work_ = Seconds(Dot(free, worth_));
}

void Plan::Take(Span span, double indices) {
  work_ = std::max(work_ - Seconds(Mean(worth_, span) * indices), Seconds{});
}

// Log cost is a device's level plus a shared shape. Each level is fitted to the others' shape.
void Plan::FitShape(std::span<const SpeedEstimator> estimators) {
  Consensus consensus;
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (devices_[device].active) consensus.Add(estimators[device], devices_[device].level, 1);
  }
  float misfit = 0;
  float evidence = 1;  // as if one cell had fitted
  // Newcomers go first, so that none is fitted to a level that is about to move.
  for (const bool newcomers : {true, false}) {
    for (size_t device = 0; device < devices_.size(); ++device) {
      DevicePlan& plan = devices_[device];
      if (!estimators[device].measured() || plan.active == newcomers) continue;
      if (plan.active) consensus.Add(estimators[device], plan.level, -1);
      plan.others = consensus.Curve();
      const Regression fit = Regress(estimators[device], plan.others, 1 - discord_);
      misfit += fit.misfit;
      evidence += fit.evidence;
      plan.level = fit.level;
      plan.centre = fit.centre;
      plan.slope = fit.slope;
      consensus.Add(estimators[device], plan.level, 1);
    }
  }
  shape_ = consensus.Curve();
  const float stray = std::sqrt(misfit / evidence);
  discord_ = std::clamp((stray - kNoisyMisfit) / (kSpecialMisfit - kNoisyMisfit), 0.0F, 1.0F);
}

// A device follows the others' shape as far as it has so far. Where it is known to depart from
// that, it is taken to do so nearby too.
void Plan::Predict(const SpeedEstimator& estimator, DevicePlan& device) {
  Cells borrowed;
  Cells departure;
  for (size_t cell = 0; cell < kCells; ++cell) {
    borrowed[cell] =
        device.level + device.centre + device.slope * (device.others.value[cell] - device.centre);
    departure[cell] = estimator.log_cost()[cell] - borrowed[cell];
  }
  const Interpolation own = Interpolate(departure, estimator.weight());
  const auto link = static_cast<float>(std::max(estimator.upload(), estimator.download()).count());
  const float log_link = link > 0 ? std::log(link) : -HUGE_VALF;
  device.confidence = own.confidence;
  for (size_t cell = 0; cell < kCells; ++cell) {
    const float log_cost = borrowed[cell] + own.confidence[cell] * own.value[cell];
    device.kernel[cell] = std::exp(log_cost);
    device.pace[cell] = std::max(device.kernel[cell], link);
    device.log_pace[cell] = std::max(log_cost, log_link);
  }
  device.worst_pace = device.pace;
  for (size_t cell = 1; cell < kCells; ++cell) {
    device.worst_pace[cell] = std::max(device.pace[cell], device.pace[cell - 1]);
  }
  for (size_t cell = 1; cell < kCells; ++cell) {
    device.worst_pace[cell - 1] = std::max(device.worst_pace[cell - 1], device.pace[cell]);
  }
}

void Plan::SetPrices(const Cells& free) {
  double total = 0;
  for (DevicePlan& device : devices_)
    total += device.price = device.active ? 1 / Dot(free, device.pace) : 0;
  for (DevicePlan& device : devices_) device.price /= total;
}

// Each device bids its price times its pace for each cell, and can expect a part of the cell that
// falls with the eighth power of its bid: one that is 30% too high wins a tenth as much.
void Plan::Auction(const Cells& free) {
  Cells best;
  best.fill(HUGE_VALF);
  for (const DevicePlan& device : devices_) {
    if (!device.active) continue;
    const auto price = static_cast<float>(device.price);
    for (size_t cell = 0; cell < kCells; ++cell)
      best[cell] = std::min(best[cell], price * device.pace[cell]);
  }
  std::vector<Cells> claimed(devices_.size());
  Cells claims{};
  worth_ = {};
  for (size_t device = 0; device < devices_.size(); ++device) {
    const DevicePlan& plan = devices_[device];
    if (!plan.active) continue;
    const auto price = static_cast<float>(plan.price);
    for (size_t cell = 0; cell < kCells; ++cell) {
      float claim = best[cell] / std::min(price * plan.pace[cell], kHopelessBid * best[cell]);
      claim *= claim;
      claim *= claim;
      claim *= claim * price;
      claims[cell] += claim;
      claimed[device][cell] = claim;
      worth_[cell] += claim * (price * plan.pace[cell]);
    }
  }
  Cells per_claim;
  for (size_t cell = 0; cell < kCells; ++cell) {
    worth_[cell] /= claims[cell];
    per_claim[cell] = free[cell] / claims[cell];
  }
  for (size_t device = 0; device < devices_.size(); ++device) {
    DevicePlan& plan = devices_[device];
    if (!plan.active) continue;
    Cells& won = claimed[device];
    for (size_t cell = 0; cell < kCells; ++cell) won[cell] *= per_claim[cell];
    plan.typical_kernel = Dot(won, plan.kernel) / Sum(won);
  }
}

void Plan::Rank() {
  TwoLowest bids;
  for (DevicePlan& device : devices_) {
    if (!device.active) continue;
    const float log_price = std::log(static_cast<float>(device.price));
    for (size_t cell = 0; cell < kCells; ++cell) {
      bids.Enter(cell, device.advantage[cell] = log_price + device.log_pace[cell]);
    }
  }
  const bool alone = std::ranges::count_if(devices_, &DevicePlan::active) == 1;
  for (DevicePlan& device : devices_) {
    if (!device.active) continue;
    for (size_t cell = 0; cell < kCells; ++cell) {
      device.advantage[cell] = bids.BestBut(cell, device.advantage[cell]) - device.advantage[cell];
    }
    if (alone) device.advantage = {};
  }
}

}  // namespace clutil::detail
