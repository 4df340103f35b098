// clUtilProfile.svg, drawn as a loop whose devices are the queues.

#include <fmt/core.h>

#include "compat/globals.hpp"
#include "compat/internals.hpp"
#include "compat/shared_device.hpp"
#include "devices/files.hpp"
#include "report/svg.hpp"

namespace clutil::compat {
namespace {

void AddQueues(const SharedDevice& shared, detail::Clock::time_point since,
               detail::TracedLoop& picture) {
  for (const Profiled& command : shared.profile()) {
    if (command.period.end <= since) continue;
    ChunkRecord& chunk = picture.chunks.emplace_back();
    chunk.device = picture.devices.size() + command.queue;
    chunk.*command.stage = {std::max<Seconds>(command.period.begin - since, {}),
                            command.period.end - since};
    picture.time = std::max(picture.time, (chunk.*command.stage).end);
  }
  for (size_t queue = 0; queue < SharedDevice::kQueues; ++queue) {
    picture.devices.push_back(
        {fmt::format("device {}, queue {}: {}", shared.number(), queue, shared.info().Name)});
  }
}

}  // namespace
}  // namespace clutil::compat

void clUtil::Device::StartProfiling() {
  clutil::compat::Globals& globals = clutil::compat::Fetched();
  if (!globals.profiling_since) globals.profiling_since = clutil::detail::Clock::now();
  for (const Device& device : globals.devices) {
    clutil::compat::Translated([&] { device.shared_->StartProfile(); });
  }
}

void clUtil::Device::DumpProfilingData() {
  const clutil::compat::Globals& globals = clutil::compat::TheGlobals();
  if (!globals.profiling_since) return;
  Finish();
  clutil::detail::TracedLoop picture{.name = "Profile"};
  for (const Device& device : globals.devices) {
    clutil::compat::AddQueues(*device.shared_, *globals.profiling_since, picture);
  }
  clutil::compat::Translated(
      [&] { clutil::detail::WriteFile("./clUtilProfile.svg", TimelineSvg(picture)); });
}
