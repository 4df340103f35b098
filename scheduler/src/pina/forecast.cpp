#include "scheduler/pina/forecast.hpp"

#include <algorithm>
#include <vector>

namespace clutil::detail {

Stages PredictStages(const SpeedEstimator& estimator, const DevicePlan& plan, Span span,
                     double size, double width) {
  return {.upload = estimator.upload() * size,
          .kernel = Seconds(Mean(plan.kernel, span) * std::max(size, width)),
          .download = estimator.download() * size};
}

void Backlog::Add(Seconds earliest, const Stages& stages) {
  free_at_.upload = std::max(free_at_.upload, earliest) + stages.upload;
  free_at_.kernel = std::max(free_at_.kernel, free_at_.upload) + stages.kernel;
  free_at_.download = std::max(free_at_.download, free_at_.kernel) + stages.download;
  oldest_end_ = std::min(oldest_end_, free_at_.download);
  overlap_ = stages.exposed();
}

Seconds Backlog::End(Seconds now) const {
  return free_at_.download + (now > oldest_end_ ? 2 * (now - oldest_end_) : Seconds{});
}

Seconds CommonFinish(std::span<const Availability> availability, Seconds work) {
  // Runners join in the order in which they could finish a first chunk, while that is a gain.
  const auto first_end = [](const Availability& available) {
    return available.ready + available.shortest;
  };
  std::vector<Availability> order(availability.begin(), availability.end());
  std::erase_if(order, [](const Availability& available) { return available.price == 0; });
  std::ranges::sort(order, {}, first_end);
  Seconds finish = Seconds::max();
  Seconds joined = Seconds::min();
  double speed = 0;
  for (const Availability& available : order) {
    if (first_end(available) >= finish && first_end(available) > joined) break;
    speed += available.price;
    work += available.price * available.ready;
    joined = first_end(available);
    finish = std::max(work / speed, joined);
  }
  return finish;
}

}  // namespace clutil::detail
