#include "launch/variant_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "devices/compiler.hpp"
#include "devices/host_device.hpp"
#include "launch/type_check.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

std::string CannotBuild(const Error& failure) {
  return fmt::format("cannot build the program: {}", FirstErrorLine(failure.what()));
}

std::string WhyNotBuilt(const CompiledKernel& kernel, size_t device) {
  if (const auto& failure = kernel.program().usual()[device].failure) return CannotBuild(*failure);
  if (kernel.signature(device) != nullptr) return {};
  return fmt::format("its build of the program lacks the kernel {}", kernel.name());
}

// Half of it is left to scalars, and to those who call the kernel.
uint64_t ItemsOnOneStack(const footprint::Summary& kernel) {
  static const uint64_t room = ThreadStackBytes() / 2;
  return std::bit_floor(std::max<uint64_t>(room / std::max<uint64_t>(kernel.private_bytes, 1), 1));
}

bool NeedsFixedGroup(const Argument& argument) {
  return std::holds_alternative<LocalArgument>(argument) || IsPerGroup(argument);
}

}  // namespace

bool IsPerGroup(const Argument& argument) {
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return array && array->pattern == ArrayArgument::Pattern::kPerGroup;
}

Geometry GridOf(const KernelVariant& variant, const Geometry& loop) {
  const Extent& tile = variant.tile;
  if (tile == Extent{1, 1, 1} && !variant.group) return loop;
  LoopSettings tiled{
      .dimensions = loop.dimensions, .dropped = loop.dropped, .group = variant.group};
  if (!tiled.group && loop.has_group()) tiled.group = loop.group;
  for (uint32_t d = 0; d < 3; ++d) {
    tiled.size[d] = DivideRoundingUp(loop.size[d], tile[d]);
    tiled.offset[d] = loop.offset[d] / tile[d];
    if (d >= loop.dimensions && tile[d] != 1)
      throw Error("its Tile has more dimensions than the loop");
    if (loop.offset[d] % tile[d] != 0)
      throw Error("the loop's Offset is not a multiple of its Tile");
  }
  Geometry grid = Geometry::Of(tiled);
  if (loop.other_split) grid = grid.SplitAcross(*loop.other_split);
  if (!grid.has_group()) grid.grain = loop.grain / std::gcd(loop.grain, tile[loop.split()]);
  return grid;
}

VariantLayout::VariantLayout(const KernelVariant& variant, const LayoutRequest& request)
    : variant_(variant), targets_(request.devices.size()), grid_(request.loop) {
  for (size_t i = 0; i < targets_.size(); ++i) {
    Target& target = targets_[i];
    target.layout = this;
    target.meant = request.only_device.value_or(i) == i && variant.Suits(request.devices[i].device);
    if (!target.meant) {
      target.left_out = "not for it";
    } else if (variant.compiled) {
      target.left_out = WhyNotBuilt(*variant.compiled, i);
    }
  }
  if (usable()) variant.compiled ? ChooseSignature(request.arguments) : DescribeHost(request);
}

bool VariantLayout::usable() const { return std::ranges::any_of(targets_, &Target::usable); }

void VariantLayout::LeaveOut(const std::string& reason) {
  for (Target& target : targets_) {
    if (target.usable()) target.left_out = reason;
  }
}

void VariantLayout::DescribeHost(const LayoutRequest& request) {
  host_signature_ = SignatureOf(request.kernel, variant_.host);
  signature_ = &host_signature_;
  std::vector<Parameter>& parameters = host_signature_.parameters;
  for (size_t i = 0; i < std::min(parameters.size(), request.arguments.size()); ++i) {
    const Argument& argument = request.arguments[i];
    if (std::holds_alternative<PerDeviceArgument>(argument)) {
      return LeaveOut("C++ cannot take a PerDevice argument");
    }
    if (std::holds_alternative<LocalArgument>(argument) && parameters[i].is_pointer()) {
      parameters[i].kind = Parameter::Kind::kLocal;
    }
  }
  CheckTypes(host_signature_, request.arguments);
}

// Macros can give a kernel other types on another device, as `real` is where doubles are missing.
void VariantLayout::ChooseSignature(std::span<const Argument> arguments) {
  const CompiledKernel& kernel = *variant_.compiled;
  std::exception_ptr first_error;
  for (size_t i = 0; i < targets_.size() && signature_ == nullptr; ++i) {
    if (!targets_[i].usable()) continue;
    try {
      CheckTypes(*kernel.signature(i), arguments);
      signature_ = kernel.signature(i);
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (signature_ == nullptr) std::rethrow_exception(first_error);
  for (size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].usable() && kernel.signature(i) != signature_) {
      targets_[i].left_out = "its build of the kernel has other parameters or another group size";
    }
  }
}

void VariantLayout::LayOut(const LayoutRequest& request) {
  if (variant_.compiled) {
    grid_ = GridOf(variant_, request.loop);
    FindBuilds(request);
    FixGroup(request);
  } else if (!grid_.has_group()) {
    grid_.grain = 1;
  }
  const auto per_group = std::ranges::find_if(request.arguments, IsPerGroup);
  const bool own_groups = variant_.tile != Extent{1, 1, 1} ||
                          (request.loop.has_group() && grid_.group != request.loop.group);
  if (per_group != request.arguments.end() && (own_groups || !grid_.has_group())) {
    RejectArgument(signature(), static_cast<size_t>(per_group - request.arguments.begin()),
                   "is PerGroup, which needs the groups of Loop::WorkGroup and no others");
  }
  if (request.only_device && request.loop.grain % grain() != 0) {
    throw Error(
        fmt::format("kernel {} runs {} indices at a time, which a body's chunks know nothing "
                    "of; use Loop::WorkGroup, which rounds the loop up to whole groups",
                    signature().name, grain()),
        CL_INVALID_WORK_GROUP_SIZE);
  }
}

void VariantLayout::FindBuilds(const LayoutRequest& request) {
  const CompiledProgram& program = variant_.compiled->program();
  encoding_ = LoopEncoding(program.use(), grid_);
  builds_ = variant_.compiled->uses_variables() ? program.WithVariables(encoding_.options())
                                                : program.For(encoding_.options());
  for (size_t i = 0; i < targets_.size(); ++i) {
    Target& target = targets_[i];
    if (!target.usable()) continue;
    const CompiledProgram::Outcome& build = (*builds_)[i];
    if (build.failure) {
      target.left_out = CannotBuild(*build.failure);
      continue;
    }
    const DeviceInfo& device = request.devices[i].device.info();
    target.binary = build.binary.get();
    target.entry = &target.binary->EntryFor(variant_.compiled->name());
    target.groups = {target.entry->max_group_size, device.max_group_extent,
                     device.type == DeviceType::kCpu, device.compute_units};
    if (request.devices[i].quirks.groups_share_a_stack && !grid_.has_group() &&
        signature().required_group[0] == 0) {
      target.groups.size =
          std::min(target.groups.size, ItemsOnOneStack(*variant_.compiled->summary(i)));
    }
  }
}

void VariantLayout::FixGroup(const LayoutRequest& request) {
  if (signature().required_group[0] != 0) UseRequiredGroup();
  if (grid_.has_group()) return;

  const auto needy = std::ranges::find_if(request.arguments, NeedsFixedGroup);
  if (needy != request.arguments.end()) {
    RejectArgument(signature(), static_cast<size_t>(needy - request.arguments.begin()),
                   "is sized by the work-group; fix its size with Loop::WorkGroup");
  }
  if (!variant_.compiled->program().use().groups && signature().local_bytes == 0) return;

  GroupLimits common;
  common.size = std::min(common.size, request.loop.group_limit);
  for (const Target& target : targets_) {
    if (!target.usable()) continue;
    common.size = std::min(common.size, target.groups.size);
    common.extent[0] = std::min(common.extent[0], target.groups.extent[0]);
  }
  grid_.group = CommonGroup(grid_, common, request.only_device ? grid_.grain : 0);
  grid_.grain = grid_.group[grid_.split()];
  grid_.group_limit = grid_.group[0];
}

void VariantLayout::UseRequiredGroup() {
  Extent required{};
  std::ranges::copy(signature().required_group, required.begin());
  const auto reject = [&](std::string_view problem) {
    throw Error(fmt::format("kernel {0} has reqd_work_group_size({1}), {2}; use "
                            "Loop::WorkGroup({1}), which rounds the loop up to whole groups",
                            signature().name, fmt::join(required, ", "), problem),
                CL_INVALID_WORK_GROUP_SIZE);
  };
  if (grid_.has_group()) {
    if (grid_.group != required) reject("unlike the loop's");
    return;
  }
  for (uint32_t d = 0; d < 3; ++d) {
    if (grid_.size[d] % required[d] == 0) continue;
    reject(fmt::format("which does not divide the loop of {}",
                       fmt::join(std::span(grid_.size).first(grid_.dimensions), " x ")));
  }
  grid_.group = required;
  grid_.grain = required[grid_.split()];
}

Launches VariantLayout::Cover(Range indices, const GroupLimits& limits) const {
  return CoverRange(grid_, {indices.begin / tile(), DivideRoundingUp(indices.end, tile())}, limits);
}

uint64_t VariantLayout::BestGrain(uint64_t grain, const GroupLimits& limits) const {
  return variant_.compiled ? std::lcm(grain, PreferredGrain(grid_, limits) * tile()) : grain;
}

}  // namespace clutil::detail
