#include "scheduler/src/pina/forecast.hpp"

#include <algorithm>
#include <vector>

namespace clutil::detail {

Stages PredictStages(const Gauge& gauge, const DevicePlan& plan, Span span, double size,
                     double width) {
  return {.upload = gauge.upload() * size,
          .kernel = Seconds(Mean(plan.kernel, span) * std::max(size, width)),
          .download = gauge.download() * size};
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

Seconds CommonFinish(std::span<const Runner> runners, Seconds work) {
  // Runners join in the order in which they could finish a first chunk, while that is a gain.
  const auto first_end = [](const Runner& runner) { return runner.ready + runner.shortest; };
  std::vector<Runner> order(runners.begin(), runners.end());
  std::erase_if(order, [](const Runner& runner) { return runner.price == 0; });
  std::ranges::sort(order, {}, first_end);
  Seconds finish = Seconds::max();
  Seconds joined = Seconds::min();
  double speed = 0;
  for (const Runner& runner : order) {
    if (first_end(runner) >= finish && first_end(runner) > joined) break;
    speed += runner.price;
    work += runner.price * runner.ready;
    joined = first_end(runner);
    finish = std::max(work / speed, joined);
  }
  return finish;
}

}  // namespace clutil::detail
