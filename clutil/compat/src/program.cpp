// The one program that every device has.

#include <fmt/core.h>

#include "api/internals.hpp"
#include "compat/globals.hpp"
#include "compat/internals.hpp"
#include "compat/shared_device.hpp"
#include "compat_kernels.hpp"
#include "executor/runtime_state.hpp"
#include "program/builder.hpp"
#include "threads/thread_pool.hpp"

namespace clutil::compat {
namespace {

void BuildForAll(std::span<const char* const> files, const char* cache_dir, const char* options) {
  if (std::ranges::count(files, nullptr) > 0) throw Error("a kernel file's name is null");
  const std::vector<std::filesystem::path> paths(files.begin(), files.end());
  const auto source = detail::SourceTree::OfFiles(paths, kernels::kClUtil.files,
                                                  {options != nullptr ? options : ""});
  const Runtime runtime = TheRuntime();
  const detail::ProgramCache cache = cache_dir != nullptr && *cache_dir != '\0'
                                         ? detail::ProgramCache(cache_dir)
                                         : detail::Internals::Of(runtime)->programs;
  const std::span<const Device> devices = runtime.devices();
  std::vector<detail::BuiltProgram> built(devices.size());
  detail::InParallel(devices.size(), [&](size_t i) {
    try {
      const std::string macros = fmt::format("-DDEVICE_NUM={0} -DCLUTIL_DEVICE_ID={0}", i);
      built[i] = BuildPlain(source, macros, devices[i], cache);
    } catch (const Error& error) {
      throw Error(fmt::format("{} cannot build {}:\n{}", devices[i].info().name, source.name(),
                              error.what()));
    }
  });
  for (size_t i = 0; i < built.size(); ++i) Internals::Of(TheGlobals().devices[i])->Load(built[i]);
}

}  // namespace
}  // namespace clutil::compat

void clUtil::Device::InitializeDevices(const char* const* files, size_t count, const char* cache,
                                       const char* options) {
  namespace compat = clutil::compat;
  if (compat::Fetched().initialized) return;
  if (files == nullptr && count > 0) throw clUtilException("the list of kernel files is null");
  if (count > 0) compat::Translated([&] { compat::BuildForAll({files, count}, cache, options); });
  compat::TheGlobals().initialized = true;
}
