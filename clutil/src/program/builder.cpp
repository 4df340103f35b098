#include "clutil/src/program/builder.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <utility>

#include "clutil/src/program/slice_kernel.hpp"
#include "devices/src/calls.hpp"
#include "devices/src/compiler.hpp"
#include "devices/src/quirks.hpp"
#include "devices/src/type_probe.hpp"

namespace clutil::detail {
namespace {

// Changes with every change to the generated kernels, which cached binaries contain.
constexpr int kGeneratorVersion = 2;

// Only for a source that may use them, as it keeps unlike devices from sharing a driver's cache.
std::string DeviceMacros(const SourceTree& source, const Device& device) {
  if (source.closed() && !source.Mentions("CLUTIL_")) return {};
  const DeviceInfo& info = device.info();
  constexpr std::array kKinds{"CPU", "GPU", "ACCELERATOR"};
  std::string macros =
      fmt::format("#define CLUTIL_{} 1\n#define CLUTIL_VECTOR_WIDTH {}\n",
                  kKinds.at(static_cast<size_t>(info.type)),
                  Query<cl_uint>(clGetDeviceInfo, info.id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT));
  if (info.shares_host_memory) macros += "#define CLUTIL_SHARED_MEMORY 1\n";
  if (Query<cl_uint>(clGetDeviceInfo, info.id, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL) {
    macros += fmt::format("#define CLUTIL_LOCAL_MEMORY {}\n", info.local_memory_bytes);
  }
  return macros;
}

BuiltProgram BuildAsItIs(const SourceTree& source, const Additions& additions,
                         const Device& device) {
  BuiltProgram built{.program = Compile(device, source, additions)};
  built.signatures = ReadSignatures(built.program.get(), device);
  return built;
}

// Legal source can still defeat generated code: a pointer to an incomplete type has no size, and a
// later macro may hide a kernel's name. Both additions can be done without, so each may fail alone.
BuiltProgram BuildAfresh(const SourceTree& source, Additions additions, const Device& device) {
  BuiltProgram built = BuildAsItIs(source, additions, device);

  const auto add = [&](std::string code) {
    if (code.empty()) return false;
    additions.after = std::move(code);
    try {
      built.program = Compile(device, source, additions);
      return true;
    } catch (const BuildError& error) {
      if (error.status() != CL_BUILD_PROGRAM_FAILURE) throw;
      return false;
    }
  };
  const TypeProbe probe(built.signatures);
  const std::string twins = SliceKernels(built.signatures);
  const std::string probing = probe.Source();
  const bool both = !twins.empty() && !probing.empty() && add(twins + probing);
  if (both || add(probing)) probe.Run(built.program.get(), device, built.signatures);
  if (!both) add(twins);
  return built;
}

template <class Builder>
BuiltProgram Cached(Builder build, const SourceTree& source, const Additions& additions,
                    const Device& device, const ProgramCache& cache) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}", kGeneratorVersion, source.digest(),
                                      additions.options, additions.before);
  if (source.closed()) {
    if (std::optional<BuiltProgram> cached = cache.Load(device, key)) return std::move(*cached);
  }
  BuiltProgram built = build(source, additions, device);
  // A file saved during the build may or may not be in the binary.
  if (source.closed() && !source.Outdated()) cache.Store(device, key, built);
  return built;
}

}  // namespace

BuiltProgram Build(const Recipe& recipe, const Device& device, size_t position,
                   const ProgramCache& cache) {
  Additions additions{.options = "-cl-kernel-arg-info"};
  if (!recipe.encoding.empty()) {
    additions.before = LoopEncoding::Prelude();
    additions.options += ' ' + recipe.encoding;
  }
  additions.before += recipe.use.Guards() + DeviceMacros(recipe.source, device);
  if (QuirksOf(device.info()).needs_own_binary) {
    additions.options += fmt::format(" -DCLUTIL_OWN_BINARY={}", position);
  }

  return Cached(BuildAfresh, recipe.source, additions, device, cache);
}

BuiltProgram BuildPlain(const SourceTree& source, const std::string& options, const Device& device,
                        const ProgramCache& cache) {
  return Cached(BuildAsItIs, source, {.options = options + " -cl-kernel-arg-info"}, device, cache);
}

}  // namespace clutil::detail
