#include "scheduler/pina/speed_estimator.hpp"

#include <algorithm>
#include <cmath>

#include "scheduler/pina/constants.hpp"

namespace clutil::detail {
namespace {

/// PoCL takes 40 to 150 ms to compile at launch; these leave room for faster and slower hosts.
constexpr Seconds kShortestCompile{0.015};
constexpr Seconds kLongestCompile{0.6};

float Log(double value) { return std::log(static_cast<float>(value)); }

/// What is left of a log error if the span may really cost as any cell in it, or beside it, does.
float Unexplained(float error, Span span, const Cells& expected) {
  const double mean = Mean(expected, span);
  double least = mean;
  double most = mean;
  Span{std::max(span.begin - 1, 0.0), span.end + 1}.ForEachCell(
      [&](size_t cell, double /*length*/) {
        least = std::min<double>(least, expected[cell]);
        most = std::max<double>(most, expected[cell]);
      });
  return error - std::clamp(error, Log(least / mean), Log(most / mean));
}

}  // namespace

bool MayBeCompiling(const DeviceState& device, Seconds excess) {
  return device.is_cpu && excess > kShortestCompile && excess < kLongestCompile;
}

SpeedEstimator::SpeedEstimator(const LoopState& loop, const DeviceModel& prior) {
  // A loop that was one chunk showed no width, so the device still needs a safe start.
  if (!prior.measured() || prior.shape.empty()) return;
  const auto items = static_cast<double>(loop.items_per_index);
  measured_ = true;
  width_ = Width(prior.width / items, prior.most_width / items, prior.width_settled);
  upload_ = prior.upload * items;
  download_ = prior.download * items;
  transferred_ = 1;
  latency_ = prior.latency;
  setup_ = prior.setup;
  remembers_shape_ = true;
  launch_size_.fill(static_cast<float>(std::max(width_.most(), 1.0)));
  for (size_t cell = 0; cell < kCells; ++cell) {
    const double relative = prior.shape[cell];
    if (relative <= 0) continue;
    log_cost_[cell] = Log(prior.kernel.count() * items * relative);
    weight_[cell] = 1;
  }
}

double SpeedEstimator::Observe(const LoopState& loop, const ChunkRecord& chunk, Span span,
                               const Cells& expected, bool held_up) {
  const DeviceState& device = loop.devices[chunk.device];
  const auto size = static_cast<double>(chunk.range.size());
  const double cores = chunk.compute_units == 0
                           ? 1
                           : static_cast<double>(chunk.compute_units) / device.compute_units;
  const Sample sample{{size, std::max(chunk.kernel.busy * cores / core_share_, kTimerResolution)},
                      span};
  const bool first_of_kind = kinds_.Add(loop, chunk.range);
  if (first_of_kind) last_new_kind_ = chunk.finished;
  ObserveOverheads(chunk, first_of_kind);
  ++chunks_;

  const bool informed = measured_ && !provisional_;
  const double cost = informed ? Mean(expected, span) : 0;
  const Seconds longest(cost * std::max(size, width_.most()));
  const bool doubtful =
      (first_of_kind || held_up) && MayBeCompiling(device, sample.launch.time - longest);
  if (doubtful && informed) return 0;
  if (!informed) {
    weight_ = {};
    last_.reset();
  }
  measured_ = true;
  provisional_ = doubtful;

  const double old_size = std::max(size, width_.likely());
  ObserveWidth(sample, expected);
  const float measured = Log(sample.launch.time.count() / std::max(size, width_.likely()));
  if (!informed) {
    Cells flat;
    flat.fill(1);
    Record(sample, flat, measured);
    return HUGE_VAL;
  }
  const float error = measured - Log(cost);
  TestStoredCosts(span, expected, measured);
  Record(sample, expected, error);
  return std::abs(error) + std::abs(Log(std::max(size, width_.likely()) / old_size));
}

bool SpeedEstimator::MayHaveCompiled(const LoopState& loop, const DeviceState& device,
                                     Seconds since) const {
  const auto compiling = [&](const ChunkRecord& chunk) {
    return kinds_.IsNew(loop, chunk.range) && since - chunk.assigned < kLongestCompile;
  };
  return device.is_cpu && (last_new_kind_ > since || std::ranges::any_of(device.queued, compiling));
}

void SpeedEstimator::SetCoreShare(double share) {
  idled_ = share == 0;
  if (idled_ || share == core_share_) return;
  Shift(Log(core_share_ / share));
  core_share_ = share;
  last_.reset();
}

void SpeedEstimator::ObserveOverheads(const ChunkRecord& chunk, bool first_of_kind) {
  upload_ = upload_ * (1 - kSmoothing) + chunk.upload.busy;
  download_ = download_ * (1 - kSmoothing) + chunk.download.busy;
  transferred_ = transferred_ * (1 - kSmoothing) + static_cast<double>(chunk.range.size());
  if (chunks_ == 0) setup_ = chunk.setup;

  // Waiting behind other chunks only adds to the delay, so the least is the latency.
  const Seconds stages = chunk.setup + chunk.upload.busy + chunk.kernel.busy + chunk.download.busy;
  const Seconds delay = std::max(chunk.finished - chunk.assigned - stages, Seconds{});
  if (!measured_) {
    latency_ = std::min(delay, kReactionTime);
  } else if (delay < latency_ || (!first_of_kind && chunk.assigned >= idle_since_)) {
    latency_ = std::min(delay, std::max(2 * latency_, kReactionTime));
  }
  idle_since_ = chunk.finished;
}

void SpeedEstimator::ObserveWidth(const Sample& sample, const Cells& expected) {
  const auto before = static_cast<float>(width_.likely());
  width_.Tried(sample.launch.size);
  if (last_ && Near(last_->span, sample.span)) {
    const double dearer = Mean(expected, sample.span) / Mean(expected, last_->span);
    width_.Compare({last_->launch.size, last_->launch.time * dearer}, sample.launch);
  }
  last_ = sample;

  const auto after = static_cast<float>(width_.likely());
  for (size_t cell = 0; after != before && cell < kCells; ++cell) {
    const float size = launch_size_[cell];
    if (weight_[cell] == 0 || size >= std::max(before, after)) continue;
    log_cost_[cell] += std::log(std::max(size, before) / std::max(size, after));
  }
}

// Data and clocks differ between loops, so the first chunk sets the level of all stored costs.
void SpeedEstimator::TestStoredCosts(Span span, const Cells& expected, float measured) {
  double known = 0;
  double cost = 0;
  span.ForEachCell([&](size_t cell, double length) {
    if (weight_[cell] == 0) return;
    known += length;
    cost += length * std::exp(log_cost_[cell]);
  });
  if (known <= span.length() / 2) return;
  const float error = Unexplained(measured - Log(cost / known), span, expected);
  if (remembers_shape_ && std::abs(error) > Log(kOtherData) && !fresh_[span.first_cell()])
    return ForgetShape();
  if (chunks_ == 1) Shift(error);
}

void SpeedEstimator::ForgetShape() {
  remembers_shape_ = false;
  for (size_t cell = 0; cell < kCells; ++cell) {
    if (!fresh_[cell]) weight_[cell] = 0;
  }
}

void SpeedEstimator::Shift(float change) {
  for (float& cost : log_cost_) cost += change;
}

// A chunk over several cells keeps their proportions, which finer chunks may have shown.
void SpeedEstimator::Record(const Sample& sample, const Cells& expected, float error) {
  const double length = sample.span.length();
  const auto record = [&](size_t cell, double /*overlap*/) {
    const float value = std::log(expected[cell]) + error;
    const bool noise = weight_[cell] > 0 && std::abs(value - log_cost_[cell]) < Log(kJump);
    log_cost_[cell] = noise ? (log_cost_[cell] + value) / 2 : value;
    weight_[cell] = static_cast<float>(1 / std::max(length, 1.0));
    launch_size_[cell] = static_cast<float>(sample.launch.size);
    fresh_.set(cell);
  };
  sample.span.ForEachCell(record);
  // In a huge loop a chunk can be too short to have a length.
  if (length == 0) record(sample.span.first_cell(), 0);
}

void SpeedEstimator::Store(const LoopState& loop, double mean_cost, DeviceModel& model) const {
  model.doubted = provisional_ && !model.doubted;
  if (model.doubted) return;
  const auto items = static_cast<double>(loop.items_per_index);
  model.kernel = Seconds(mean_cost * core_share_ / items);
  model.upload = upload() / items;
  model.download = download() / items;
  model.width = width_.likely() * items;
  model.most_width = width_.most() * items;
  model.width_settled = width_.settled();
  model.latency = latency_;
  model.setup = setup_;
  model.shape.assign(kCells, 0);
  for (size_t cell = 0; cell < kCells; ++cell) {
    if (weight_[cell] == 0) continue;
    model.shape[cell] = static_cast<float>(std::exp(log_cost_[cell]) / mean_cost);
  }
}

}  // namespace clutil::detail
