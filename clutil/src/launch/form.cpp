#include "clutil/src/launch/form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "clutil/src/launch/type_check.hpp"

namespace clutil::detail {
namespace {

// The line of a build log that says most, for a report's table.
std::string CannotBuild(const Error& failure) {
  std::string_view log = failure.what();
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return fmt::format("cannot build the program: {}", log.substr(0, log.find('\n')));
}

std::string WhyNotBuilt(const CompiledKernel& kernel, size_t device) {
  if (const auto& failure = kernel.program().usual()[device].failure) return CannotBuild(*failure);
  if (kernel.signature(device) != nullptr) return {};
  return fmt::format("its build of the program lacks the kernel {}", kernel.name());
}

bool NeedsFixedGroup(const Argument& argument) {
  return std::holds_alternative<LocalArgument>(argument) || IsPerGroup(argument);
}

}  // namespace

bool IsPerGroup(const Argument& argument) {
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return array && array->pattern == ArrayArgument::Pattern::kPerGroup;
}

Form::Form(const KernelVariant& variant, const Demand& demand)
    : variant_(variant), targets_(demand.pools.size()), grid_(demand.loop) {
  for (size_t i = 0; i < targets_.size(); ++i) {
    Target& target = targets_[i];
    target.form = this;
    target.meant = demand.only_device.value_or(i) == i && variant.Suits(demand.pools[i]->device());
    if (!target.meant) {
      target.left_out = "not for it";
    } else if (variant.compiled) {
      target.left_out = WhyNotBuilt(*variant.compiled, i);
    }
  }
  if (usable()) variant.compiled ? ChooseSignature(demand.arguments) : DescribeHost(demand);
}

bool Form::usable() const { return std::ranges::any_of(targets_, &Target::usable); }

void Form::LeaveOut(const std::string& reason) {
  for (Target& target : targets_) {
    if (target.usable()) target.left_out = reason;
  }
}

void Form::DescribeHost(const Demand& demand) {
  host_signature_ = SignatureOf(demand.kernel, variant_.host);
  signature_ = &host_signature_;
  std::vector<Parameter>& parameters = host_signature_.parameters;
  for (size_t i = 0; i < std::min(parameters.size(), demand.arguments.size()); ++i) {
    const Argument& argument = demand.arguments[i];
    if (std::holds_alternative<PerDeviceArgument>(argument)) {
      return LeaveOut("C++ cannot take a PerDevice argument");
    }
    if (std::holds_alternative<LocalArgument>(argument) && parameters[i].is_pointer()) {
      parameters[i].kind = Parameter::Kind::kLocal;
    }
  }
  CheckTypes(host_signature_, demand.arguments);
}

// Macros can give a kernel other types on another device, as `real` is where doubles are missing.
void Form::ChooseSignature(std::span<const Argument> arguments) {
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

void Form::LayOut(const Demand& demand) {
  if (variant_.compiled) {
    Tile(demand);
    FindBuilds(demand);
    FixGroup(demand);
  } else if (!grid_.has_group()) {
    grid_.grain = 1;
  }
  const auto per_group = std::ranges::find_if(demand.arguments, IsPerGroup);
  const bool own_groups = variant_.tile != Extent{1, 1, 1} ||
                          (demand.loop.has_group() && grid_.group != demand.loop.group);
  if (per_group != demand.arguments.end() && (own_groups || !grid_.has_group())) {
    RejectArgument(signature(), static_cast<size_t>(per_group - demand.arguments.begin()),
                   "is PerGroup, which needs the groups of Loop::WorkGroup and no others");
  }
  if (demand.only_device && demand.loop.grain % grain() != 0) {
    throw Error(
        fmt::format("kernel {} runs {} indices at a time, which a body's chunks know nothing "
                    "of; use Loop::WorkGroup, which rounds the loop up to whole groups",
                    signature().name, grain()),
        CL_INVALID_WORK_GROUP_SIZE);
  }
}

void Form::Tile(const Demand& demand) {
  const Extent& tile = variant_.tile;
  if (tile == Extent{1, 1, 1} && !variant_.group) return;
  const Geometry& loop = demand.loop;
  LoopSettings tiled{
      .dimensions = loop.dimensions, .first = loop.first / this->tile(), .group = variant_.group};
  if (!tiled.group && loop.has_group()) tiled.group = loop.group;
  for (uint32_t d = 0; d < 3; ++d) {
    tiled.size[d] = DivideRoundingUp(loop.size[d], tile[d]);
    if (d >= loop.dimensions && tile[d] != 1)
      throw Error("its Tile has more dimensions than the loop");
  }
  if (loop.first % this->tile() != 0)
    throw Error("the loop's Offset is not a multiple of its Tile");
  grid_ = Geometry::Of(tiled);
  if (!grid_.has_group()) grid_.grain = loop.grain / std::gcd(loop.grain, this->tile());
}

void Form::FindBuilds(const Demand& demand) {
  const CompiledProgram& program = variant_.compiled->program();
  encoding_ = LoopEncoding(program.use(), grid_);
  builds_ = program.For(encoding_.options());
  for (size_t i = 0; i < targets_.size(); ++i) {
    Target& target = targets_[i];
    if (!target.usable()) continue;
    const CompiledProgram::Outcome& build = (*builds_)[i];
    if (build.failure) {
      target.left_out = CannotBuild(*build.failure);
      continue;
    }
    const DeviceInfo& device = demand.pools[i]->device().info();
    target.binary = build.binary.get();
    target.entry = &target.binary->EntryFor(variant_.compiled->name());
    target.groups = {target.entry->max_group_size, device.max_group_extent,
                     device.type == DeviceType::kCpu, device.compute_units};
  }
}

void Form::FixGroup(const Demand& demand) {
  if (signature().required_group[0] != 0) UseRequiredGroup();
  if (grid_.has_group()) return;

  const auto needy = std::ranges::find_if(demand.arguments, NeedsFixedGroup);
  if (needy != demand.arguments.end()) {
    RejectArgument(signature(), static_cast<size_t>(needy - demand.arguments.begin()),
                   "is sized by the work-group; fix its size with Loop::WorkGroup");
  }
  if (!variant_.compiled->program().use().groups && signature().local_bytes == 0) return;

  GroupLimits common;
  common.size = std::min(common.size, demand.loop.group_limit);
  for (const Target& target : targets_) {
    if (!target.usable()) continue;
    common.size = std::min(common.size, target.groups.size);
    common.extent[0] = std::min(common.extent[0], target.groups.extent[0]);
  }
  grid_.group = CommonGroup(grid_, common, demand.only_device ? grid_.grain : 0);
  grid_.grain = grid_.group[grid_.split()];
  grid_.group_limit = grid_.group[0];
}

void Form::UseRequiredGroup() {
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

Launches Form::Cover(Range indices, const GroupLimits& limits) const {
  return CoverRange(grid_, {indices.begin / tile(), DivideRoundingUp(indices.end, tile())}, limits);
}

uint64_t Form::BestGrain(uint64_t grain, const GroupLimits& limits) const {
  return variant_.compiled ? std::lcm(grain, PreferredGrain(grid_, limits) * tile()) : grain;
}

}  // namespace clutil::detail
