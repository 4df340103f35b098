#include "clutil/compat/src/world.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "clutil/compat/src/info.hpp"
#include "clutil/compat/src/internals.hpp"
#include "clutil/compat/src/station.hpp"

namespace clutil::compat {
namespace {

World Discover() {
  World world{.runtime = Runtime()};
  std::map<std::string, size_t> groups;
  std::map<cl_platform_id, size_t> platforms;
  for (const Device& device : world.runtime->devices()) {
    const DeviceInfo& info = device.info();
    world.devices.push_back(
        Internals::DeviceAt(std::make_shared<Station>(device, world.devices.size())));
    world.groups.push_back(groups.try_emplace(info.name, groups.size()).first->second);
    const size_t platform = platforms.try_emplace(info.platform, platforms.size()).first->second;
    world.platforms.resize(platforms.size());
    auto [platform_info, members] = Internals::PartsOf(world.platforms[platform]);
    platform_info = InfoOf(info.platform);
    members.push_back(world.devices.back());
  }
  return world;
}

}  // namespace

World& TheWorld() {
  static auto& world = *new World;
  return world;
}

World& Fetched() {
  if (!TheWorld().devices.empty()) return TheWorld();
  TheWorld() = Translated(Discover);
  // After the drivers have started, so that it runs before they end.
  static std::once_flag registered;
  std::call_once(registered, [] { std::atexit([] { TheWorld().runtime.reset(); }); });
  return TheWorld();
}

Runtime TheRuntime() {
  const World& world = Fetched();
  if (world.runtime) return *world.runtime;
  RuntimeOptions options;
  for (const clUtil::Device& device : world.devices) {
    options.adopt.push_back(Internals::Of(device)->device());
  }
  return Runtime(options);
}

}  // namespace clutil::compat
