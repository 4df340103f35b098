#include "program/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <variant>

#include "devices/calls.hpp"
#include "devices/compiler.hpp"
#include "devices/macro_probe.hpp"
#include "devices/quirks.hpp"
#include "devices/type_probe.hpp"
#include "devices/workspace.hpp"
#include "program/slice_kernel.hpp"

namespace clutil::detail {
namespace {

// Changes with every change to the generated kernels, which cached binaries contain.
constexpr int kGeneratorVersion = 4;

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

// With the driver's macros. If only the question fails, the prelude makes that known.
BuiltProgram BuildAndAsk(const SourceTree& source, const Additions& additions, const Device& device,
                         const MacroProbe& probe) {
  Additions asking = additions;
  asking.before.insert(0, probe.Source());
  try {
    BuiltProgram built = BuildAsItIs(source, asking, device);
    built.macros = probe.Run(built, device);
    return built;
  } catch (const Error&) {
    if (asking.before == additions.before) throw;
  }
  BuiltProgram built = BuildAsItIs(source, additions, device);
  built.macros = "#error the driver does not say which macros it defines\n";
  return built;
}

// A kernel that gets a twin, or the name of a type that is probed.
using Wish = std::variant<const Signature*, std::string>;

// Those of the wishes that `builds` accepts, found by halving.
std::vector<Wish> Feasible(std::span<const Wish> wishes,
                           const std::function<bool(std::span<const Wish>)>& builds) {
  if (wishes.empty() || builds(wishes)) return {wishes.begin(), wishes.end()};
  if (wishes.size() == 1) return {};
  std::vector<Wish> feasible = Feasible(wishes.first(wishes.size() / 2), builds);
  std::ranges::move(Feasible(wishes.subspan(wishes.size() / 2), builds),
                    std::back_inserter(feasible));
  return feasible;
}

// Legal source can still defeat generated code: an incomplete type has no size, and one with no
// name cannot be passed on. Each twin and each size can be done without, and fails alone.
void AddGeneratedKernels(const SourceTree& source, Additions additions, const Device& device,
                         BuiltProgram& built) {
  std::vector<std::string> probed;
  const auto builds = [&](std::span<const Wish> wishes) {
    std::vector<std::string> types;
    additions.after.clear();
    for (const Wish& wish : wishes) {
      if (const auto* type = std::get_if<std::string>(&wish)) {
        types.push_back(*type);
      } else {
        additions.after += SliceKernel(*std::get<const Signature*>(wish));
      }
    }
    additions.after += TypeProbe(types, device).Source();
    try {
      built.program = Compile(device, source, additions);
    } catch (const BuildError& error) {
      if (error.status() != CL_BUILD_PROGRAM_FAILURE) throw;
      return false;
    }
    built.generated = additions.after;
    probed = std::move(types);
    return true;
  };
  std::vector<Wish> wishes;
  for (const Signature& kernel : built.signatures) {
    if (TakesSliceKernel(kernel, source)) wishes.emplace_back(&kernel);
  }
  std::ranges::move(TypeProbe::UnknownTypes(built.signatures), std::back_inserter(wishes));
  const std::vector<Wish> feasible = Feasible(wishes, builds);
  if (!feasible.empty() && feasible.size() < wishes.size()) builds(feasible);
  TypeProbe(probed, device).Run(built.program.get(), built.signatures);
}

BuiltProgram Cached(const std::function<BuiltProgram()>& build, const SourceTree& source,
                    const Additions& additions, const Device& device, const ProgramCache& cache) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}", kGeneratorVersion, source.digest(),
                                      additions.options, additions.before);
  if (std::optional<BuiltProgram> cached =
          source.closed() ? cache.Load(device, key) : std::nullopt) {
    if (!cached->program)
      cached->program =
          Compile(device, source, {additions.before, cached->generated, additions.options});
    return std::move(*cached);
  }
  BuiltProgram built = build();
  // A file saved during the build may or may not be in the binary.
  const bool driver_keeps_it =
      QuirksOf(device.info()).binaries_are_dear && Workspace::HasLastingFolders(source);
  if (source.closed() && !source.Outdated())
    cache.Store(device, key, built, /*with_binary=*/!driver_keeps_it);
  return built;
}

}  // namespace

BuiltProgram Build(const BuildInputs& recipe, const Device& device, const ProgramCache& cache) {
  Additions additions{.options = "-cl-kernel-arg-info"};
  if (!recipe.encoding.empty()) {
    additions.before = LoopEncoding::Prelude(recipe.source);
    additions.options += ' ' + LoopEncoding::ApartFrom(recipe.source, recipe.encoding);
  }
  const std::string ours = DeviceMacros(recipe.source, device);
  additions.before += recipe.use.Guards() + ours;
  if (QuirksOf(device.info()).needs_own_binary) {
    additions.options += fmt::format(" -DCLUTIL_OWN_BINARY={}", recipe.tag);
  }

  const SourceTree& source = recipe.source;
  const auto announce = [&](const BuiltProgram& built) {
    if (recipe.on_prelude) recipe.on_prelude(built.macros + ours);
  };
  const auto build = [&] {
    const MacroProbe probe(source.WhyCompilersMayDiffer().empty() ? source.NamesOpenToCompiler()
                                                                  : Scan::Words());
    BuiltProgram built = BuildAndAsk(source, additions, device, probe);
    announce(built);
    // Under `clutil run`, a program that uses the library brings its own, whose names ours have.
    if (!source.Mentions(SliceKernelName("")) && !source.Mentions(TypeProbe::kKernelName))
      AddGeneratedKernels(source, additions, device, built);
    return built;
  };
  BuiltProgram built = Cached(build, source, additions, device, cache);
  announce(built);
  return built;
}

BuiltProgram BuildPlain(const SourceTree& source, const std::string& options, const Device& device,
                        const ProgramCache& cache) {
  const Additions additions{.options = options + " -cl-kernel-arg-info"};
  return Cached([&] { return BuildAsItIs(source, additions, device); }, source, additions, device,
                cache);
}

}  // namespace clutil::detail
