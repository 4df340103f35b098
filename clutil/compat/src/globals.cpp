#include "compat/globals.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "compat/info.hpp"
#include "compat/internals.hpp"
#include "compat/shared_device.hpp"

namespace clutil::compat {
namespace {

Globals Discover() {
  Globals globals{.runtime = Runtime()};
  std::map<std::string, size_t> groups;
  std::map<cl_platform_id, size_t> platforms;
  for (const Device& device : globals.runtime->devices()) {
    const DeviceInfo& info = device.info();
    globals.devices.push_back(
        Internals::DeviceAt(std::make_shared<SharedDevice>(device, globals.devices.size())));
    globals.groups.push_back(groups.try_emplace(info.name, groups.size()).first->second);
    const size_t platform = platforms.try_emplace(info.platform, platforms.size()).first->second;
    globals.platforms.resize(platforms.size());
    auto [platform_info, members] = Internals::PartsOf(globals.platforms[platform]);
    platform_info = InfoOf(info.platform);
    members.push_back(globals.devices.back());
  }
  return globals;
}

}  // namespace

Globals& TheGlobals() {
  static auto& globals = *new Globals;
  return globals;
}

Globals& Fetched() {
  if (!TheGlobals().devices.empty()) return TheGlobals();
  TheGlobals() = Translated(Discover);
  // After the drivers have started, so that it runs before they end.
  static std::once_flag registered;
  std::call_once(registered, [] { std::atexit([] { TheGlobals().runtime.reset(); }); });
  return TheGlobals();
}

Runtime TheRuntime() {
  const Globals& globals = Fetched();
  if (globals.runtime) return *globals.runtime;
  RuntimeOptions options;
  for (const clUtil::Device& device : globals.devices) {
    options.adopt.push_back(Internals::Of(device)->device());
  }
  return Runtime(options);
}

}  // namespace clutil::compat
