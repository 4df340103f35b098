#include "scheduler/src/pina/forecast.hpp"

#include <algorithm>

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
  Seconds finish = Seconds::max();
  Seconds joined = Seconds::min();
  double speed = 0;
  for (;;) {
    Seconds next = finish;
    for (const Runner& runner : runners) {
      const Seconds first_end = runner.ready + runner.shortest;
      if (runner.price > 0 && first_end > joined) next = std::min(next, first_end);
    }
    if (next >= finish) return finish;
    for (const Runner& runner : runners) {
      if (runner.ready + runner.shortest != next) continue;
      speed += runner.price;
      work += runner.price * runner.ready;
    }
    joined = next;
    finish = std::max(work / speed, joined);
  }
}

}  // namespace clutil::detail
