#include "scheduler/pina/sizing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "scheduler/fixed_rules.hpp"
#include "scheduler/pina/forecast.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

/// The items for each compute unit that fill a device: one work-group of the usual size.
constexpr double kCpuGroup = 64.0;
constexpr double kGpuGroup = 256.0;
/// The slowest of n devices can expect 1/n^2 of a loop; a first chunk is at most this much of that.
constexpr double kFirstShare = 0.25;

/// One thread looks at every device for each chunk, this long for each, and all may have to wait
/// for it. That outgrows `kChunkOverhead` from 32 devices, as in a cluster.
constexpr Seconds kLookAtDevice{100e-9};
/// How many chunk times a loop with several devices loses to misplaced and uneven chunks.
constexpr double kImbalanceChunks = 2.0;
/// A chunk takes at most this much of the slack, so that it can be slow and still end in time.
constexpr double kSlackShare = 0.5;
/// A chunk in a place that its device knows nothing of is this much of a normal one.
constexpr double kScoutShare = 0.25;

/// A trial size differs by this factor, the least that can be told through noise.
constexpr double kTrialStep = 2.0;
/// A last part may fall short of a whole chunk by this much, rather than be spread over the others.
constexpr double kShortfall = 0.2;
/// Chunks of this many of a device's grains are rounded up to whole ones, by a quarter at most.
constexpr uint64_t kRoundedGrains = 4;
/// A device stakes at most this share of the whole machine's time on
/// finding that half a chunk is enough.
constexpr double kHalvingStake = 0.015;
/// A smallest chunk under this much of the best time is small enough.
constexpr double kHalvingTime = 0.5;

class Sizer : private Sizing {
 public:
  explicit Sizer(const Sizing& sizing) : Sizing(sizing) {}
  uint64_t Size() const;

 private:
  double Exposure() const;
  Seconds BestTime() const;
  double Filling(double wanted) const;
  double Fitting(Seconds time, const Cells& paces) const;
};

// The other two stages over the slowest: the chunk times lost in filling and draining the device.
double Sizer::Exposure() const {
  const Stages stages = PredictStages(estimator, plan, grid.SpanOf(Front(place, 1)), 1, 1);
  return stages.exposed() / stages.slowest();
}

// A loop of time T in chunks of time t loses overhead * T / t to their number and exposure * t to
// their length. The sum is least at the square root below, so chunks number about sqrt(T).
Seconds Sizer::BestTime() const {
  const double exposure = Exposure() + (alone ? 0 : kImbalanceChunks);
  const auto devices = static_cast<double>(loop.devices.size());
  const Seconds overhead = std::max(kChunkOverhead, kLookAtDevice * devices * devices) +
                           (device.max_queued == 1 ? estimator.latency() : Seconds{});
  const Seconds best(std::sqrt(overhead.count() * loop_time.count() / exposure));
  const double sure = alone ? 1 : plan.confidence[grid.SpanOf(place).first_cell()];
  const Seconds share = alone ? best : kSlackShare * slack;
  const Seconds time =
      std::min({best * std::max(sure, kScoutShare), share, kLongestChunk, loop.longest_chunk});
  return std::max(time, kReactionTime * (overhead / kChunkOverhead));
}

// `wanted`, if that fills the device and no other size is worth a trial.
double Sizer::Filling(double wanted) const {
  const Width& width = estimator.width();
  const double most = width.most();
  const double filled = std::max(wanted, most);
  const double last = estimator.last_size();
  const auto unlike_last = [&](double size) { return Width::Contrast(size, last); };
  if (OnTrial(device, estimator)) {
    return width.settled() ? filled : static_cast<double>(device.queued.back().range.size());
  }
  if (!stays && width.likely() == 0) return filled;

  const double nominal = NominalWidth(device) / static_cast<double>(loop.items_per_index);
  const bool idle_cores = !width.settled() && most < nominal;
  const double half = most / kTrialStep;
  if (may_halve && stays && !idle_cores && unlike_last(half)) return half;
  if (!width.settled()) {
    const double larger = std::max({wanted, kTrialStep * most, idle_cores ? nominal : 0});
    return unlike_last(larger) ? larger : filled;
  }
  // A change of cost may have hidden the true width, so it is doubted less and less often. Where
  // transfers take as long as the kernel, one long chunk would stall the others.
  const bool recheck =
      stays && Exposure() < 1 && std::has_single_bit(estimator.chunks() + device.queued.size());
  return recheck ? std::max(wanted, kTrialStep * most) : filled;
}

// How many indices from the start of the place take `time`.
double Sizer::Fitting(Seconds time, const Cells& paces) const {
  const Span span = grid.SpanOf(place);
  double position = span.begin;
  double size = 0;
  for (size_t cell = span.first_cell();; ++cell) {
    const Seconds pace(paces[cell]);
    const auto edge = static_cast<double>(cell + 1);
    const double indices = (edge - position) * grid.indices_per_cell();
    if (edge >= span.end || cell + 1 == kCells || pace * indices >= time) return size + time / pace;
    size += indices;
    time -= pace * indices;
    position = edge;
  }
}

uint64_t Sizer::Size() const {
  double wanted = Fitting(BestTime(), plan.worst_pace);
  if (loop.watched) {
    wanted = std::min(wanted, static_cast<double>(loop.range.size()) / kWatchedChunks);
  }
  double size = Filling(wanted);

  // Equal parts leave no remainder, of the region or of the slack, too short to fill the device.
  const double in_time =
      alone ? HUGE_VAL : std::max(Fitting(slack, plan.pace), estimator.width().likely());
  const double limit = std::min(in_time, static_cast<double>(place.size()));
  const double parts = std::max(std::floor(limit / size + kShortfall), 1.0);
  if (parts == 1 || limit / parts > size) size = limit / parts;

  uint64_t indices = std::max(Truncate(std::ceil(size), place.size()), uint64_t{1});
  if (indices < place.size() && indices > kRoundedGrains * device.grain) {
    indices +=
        std::min((device.grain - indices % device.grain) % device.grain, place.size() - indices);
  }
  return indices;
}

}  // namespace

double NominalWidth(const DeviceState& device) {
  if (device.width > 0) return device.width;
  return device.compute_units * (device.is_cpu ? kCpuGroup : kGpuGroup);
}

bool WorthHalving(const Width& width, double price, Seconds shortest, Seconds loop_time) {
  const Seconds best_time(std::sqrt(kChunkOverhead.count() * loop_time.count()));
  return shortest > kHalvingTime * best_time && Width::Contrast(width.likely(), width.most()) &&
         price * shortest / kTrialStep < kHalvingStake * loop_time;
}

bool OnTrial(const DeviceState& device, const SpeedEstimator& estimator) {
  return std::ranges::any_of(device.queued, [&](const ChunkRecord& chunk) {
    return Width::Contrast(static_cast<double>(chunk.range.size()), estimator.last_size());
  });
}

// A device may be thousands of times slower than its neighbour, and a chunk cannot be taken back.
// So each starts with one work-group, but for the largest GPU.
uint64_t FirstChunkSize(const LoopState& loop, size_t device) {
  const DeviceState& state = loop.devices[device];
  const bool largest = std::ranges::none_of(loop.devices, [&](const DeviceState& other) {
    return other.usable && NominalWidth(other) > NominalWidth(state);
  });
  const double items = state.is_cpu ? kCpuGroup : largest ? NominalWidth(state) : kGpuGroup;
  const auto count = static_cast<double>(std::ranges::count_if(loop.devices, &DeviceState::usable));
  const double most = kFirstShare * static_cast<double>(loop.range.size()) / (count * count);
  const double size = std::min(items / static_cast<double>(loop.items_per_index), most);
  return std::max(Truncate(size, loop.remaining), uint64_t{1});
}

uint64_t ChunkSize(const Sizing& sizing) { return Sizer(sizing).Size(); }

}  // namespace clutil::detail
