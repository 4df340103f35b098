#include "scheduler/pina/share_times.hpp"

#include <algorithm>

#include "scheduler/pina/constants.hpp"
#include "scheduler/pina/shares.hpp"
#include "scheduler/pina/speed_estimator.hpp"
#include "scheduler/priors.hpp"

namespace clutil::detail {
namespace {

// The host only ever adds to a delay, and now and then by far. So one that has halved is believed,
// and one that has more than doubled counts as if it had just done so.
void FollowDelay(Seconds& estimate, Seconds seen) {
  const Seconds most = 2 * estimate + kTimerResolution;
  estimate = 2 * seen < estimate ? seen : estimate + kSmoothing * (std::min(seen, most) - estimate);
}

}  // namespace

void ShareTimes::Add(const LoopState& loop, const ChunkRecord& chunk) {
  indices += chunk.range.size();
  at_home += Count(Intersection(loop.devices[chunk.device].home, {chunk.range}));
  setup += chunk.setup;
  upload += chunk.upload.busy;
  kernel += chunk.kernel.busy;
  download += chunk.download.busy;
  assigned = std::min(assigned, chunk.assigned);
  finished = chunk.finished;
}

// A share's mean cost stands for its edges too. Where that is wrong, the next run corrects it.
void ShareTimes::Update(const LoopState& loop, const DeviceState& device,
                        DeviceModel& model) const {
  const double items = Items(loop, indices);
  const bool streams = !loop.resident && !loop.recurring;
  const Seconds cost = std::max(kernel, kTimerResolution) / std::max(items, model.width);

  // A probe's estimate gives way to the first whole share.
  const bool first = !model.measured() || (!streams && !model.width_settled);
  const bool changed = cost > kJump * model.kernel || model.kernel > kJump * cost;
  const bool jump = model.measured() ? !first && (changed || DueForRetry(model))
                                     : MayBeCompiling(device, finished - assigned);
  // One jump is set aside, and a second believed. So is the first run of a retry, which finds
  // the device's caches cold.
  model.doubted = jump && !model.doubted;
  if (model.doubted) return;
  const double weight = first || jump ? 1 : kSmoothing;
  const auto follow = [&](Seconds& estimate, Seconds seen) {
    estimate += weight * (seen - estimate);
  };
  if (streams && first) model.most_width = items;
  model.width_settled |= !streams;
  follow(model.kernel, cost);

  const double arrived = Items(loop, indices - at_home);
  if (!streams && 2 * arrived > items) model.moving = upload / arrived;
  // Neighbouring batches hide a batch's latency, and keep its three engines busy at once.
  if (loop.recurring)
    return follow(model.upload, std::max(std::max(upload, download) / items - cost, Seconds{}));
  if (loop.resident && arrived > 0) return;
  if (loop.resident) FollowDelay(model.halo, upload + download);

  // Transfers count as far as the kernel did not hide them.
  const Seconds overhead = std::max(finished - assigned - kernel - setup, Seconds{});
  const double exposed = upload + download > overhead ? overhead / (upload + download) : 1;
  follow(model.upload, exposed * upload / items);
  follow(model.download, exposed * download / items);
  const Seconds latency = overhead - exposed * (upload + download);
  if (weight == 1) {
    model.setup = setup;
    model.latency = std::min(latency, std::max(model.latency, kReactionTime));
  } else {
    FollowDelay(model.setup, setup);
    FollowDelay(model.latency, latency);
  }
}

}  // namespace clutil::detail
