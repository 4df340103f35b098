#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/internals.hpp"
#include "clutil/runtime.hpp"
#include "devices/process.hpp"
#include "executor/runtime_state.hpp"
#include "program/logical_kernel.hpp"

namespace clutil {
namespace detail {
namespace {

// Each is built, and then measured for some milliseconds at least.
constexpr size_t kMostVariants = 32;
// Models store names whole up to this length.
constexpr size_t kLongestVariantName = 256;
// In each dimension. Products of a tile, a group and a grain then cannot overflow.
constexpr uint64_t kLargestTile = uint64_t{1} << 16;

std::string WhyInvalid(const VariantSettings& variant, const RuntimeState& runtime) {
  const auto out_of_range = [](uint64_t size) { return size == 0 || size > kLargestTile; };
  if (variant.name.empty() || variant.name.size() > kLongestVariantName) {
    return fmt::format("needs a name of 1 to {} bytes", kLongestVariantName);
  }
  if (std::ranges::any_of(variant.tile, out_of_range) ||
      (variant.group && std::ranges::any_of(*variant.group, out_of_range))) {
    return fmt::format("needs Tile and WorkGroup sizes from 1 to {}", kLargestTile);
  }
  if (variant.program) {
    const bool ours = Internals::Of(*variant.program)->devices() == runtime.devices;
    return ours ? "" : "is of a program of another Runtime; compile it with this one";
  }
  const bool plain = variant.options.empty() && !variant.group && variant.tile == Extent{1, 1, 1} &&
                     variant.only.value_or(DeviceType::kCpu) == DeviceType::kCpu;
  return plain ? "" : "is C++, which runs on the CPU and has no Options, WorkGroup or Tile";
}

KernelVariant BuildVariant(const VariantSettings& variant, const RuntimeState& runtime) {
  KernelVariant built{variant.name, nullptr,       variant.host,
                      variant.only, variant.group, variant.tile};
  if (!variant.program) return built;
  std::shared_ptr<const CompiledProgram> program = Internals::Of(*variant.program);
  if (!variant.options.empty()) {
    program =
        std::make_shared<CompiledProgram>(program->source().With(variant.options), runtime.devices,
                                          runtime.programs, program->analyser(), variant.only);
  }
  built.compiled = std::make_shared<CompiledKernel>(std::move(program), variant.kernel);
  return built;
}

}  // namespace
}  // namespace detail

Kernel Runtime::Combine(std::string name, const std::vector<Variant>& variants,
                        double tolerance) const {
  detail::RefuseAfterFork();
  if (variants.empty() || variants.size() > detail::kMostVariants) {
    throw Error(fmt::format("kernel {} needs 1 to {} variants, not {}", name, detail::kMostVariants,
                            variants.size()));
  }
  if (!(tolerance >= 0)) {
    throw Error(fmt::format("kernel {} needs a tolerance of 0 or more, not {}", name, tolerance));
  }
  std::vector<detail::KernelVariant> built;
  for (const Variant& variant : variants) {
    const detail::VariantSettings& settings = detail::Internals::Of(variant);
    const bool twice = std::ranges::count(built, settings.name, &detail::KernelVariant::name) > 0;
    const std::string problem = twice ? "is named twice" : detail::WhyInvalid(settings, *state_);
    if (!problem.empty()) {
      throw Error(fmt::format("kernel {}: variant \"{}\" {}", name,
                              settings.name.substr(0, detail::kLongestVariantName), problem));
    }
    built.push_back(detail::BuildVariant(settings, *state_));
  }
  return {state_,
          std::make_shared<detail::LogicalKernel>(std::move(name), std::move(built), tolerance)};
}

}  // namespace clutil
