// clUtilProfile.svg, drawn as a loop whose devices are the queues.

#include <fmt/core.h>

#include "clutil/compat/src/internals.hpp"
#include "clutil/compat/src/station.hpp"
#include "clutil/compat/src/world.hpp"
#include "clutil/src/trace/svg.hpp"
#include "devices/src/files.hpp"

namespace clutil::compat {
namespace {

void AddQueues(const Station& station, detail::Clock::time_point since,
               detail::TracedLoop& picture) {
  for (const Profiled& command : station.profile()) {
    if (command.period.end <= since) continue;
    ChunkRecord& chunk = picture.chunks.emplace_back();
    chunk.device = picture.devices.size() + command.queue;
    chunk.*command.stage = {std::max<Seconds>(command.period.begin - since, {}),
                            command.period.end - since};
    picture.time = std::max(picture.time, (chunk.*command.stage).end);
  }
  for (size_t queue = 0; queue < Station::kQueues; ++queue) {
    picture.devices.push_back(
        {fmt::format("device {}, queue {}: {}", station.number(), queue, station.info().Name)});
  }
}

}  // namespace
}  // namespace clutil::compat

void clUtil::Device::StartProfiling() {
  clutil::compat::World& world = clutil::compat::Fetched();
  if (!world.profiling_since) world.profiling_since = clutil::detail::Clock::now();
  for (const Device& device : world.devices) {
    clutil::compat::Translated([&] { device.station_->StartProfile(); });
  }
}

void clUtil::Device::DumpProfilingData() {
  const clutil::compat::World& world = clutil::compat::TheWorld();
  if (!world.profiling_since) return;
  Finish();
  clutil::detail::TracedLoop picture{.name = "Profile"};
  for (const Device& device : world.devices) {
    clutil::compat::AddQueues(*device.station_, *world.profiling_since, picture);
  }
  clutil::compat::Translated(
      [&] { clutil::detail::WriteFile("./clUtilProfile.svg", TimelineSvg(picture)); });
}
