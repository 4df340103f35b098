#include "clutil/src/launch/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "clutil/src/launch/fit.hpp"
#include "clutil/src/launch/type_check.hpp"

namespace clutil::detail {
namespace {

// The line of a build log that says most, for a report's table.
std::string_view FirstError(std::string_view log) {
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return log.substr(0, log.find('\n'));
}

bool NeedsFixedGroup(const Argument& argument) {
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return std::holds_alternative<LocalArgument>(argument) ||
         (array && array->pattern == ArrayArgument::Pattern::kPerGroup);
}

struct Footprint {
  size_t index;
  HostBytes host;
  bool written;
};

}  // namespace

Launch::Launch(std::shared_ptr<const CompiledKernel> kernel, const Geometry& loop,
               std::vector<Argument> arguments, std::span<const uint64_t> capacities,
               std::optional<size_t> only_device)
    : kernel_(std::move(kernel)),
      loop_(loop),
      encoding_(kernel_->program().use(), loop),
      arguments_(std::move(arguments)),
      capacities_(capacities),
      builds_(kernel_->program().For(encoding_.options())) {
  FindTargets(only_device);
  RequireTarget();
  ChooseSignature();
  FixGroup(only_device.has_value());

  arrays_.reserve(arguments_.size());
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (const auto* array = std::get_if<ArrayArgument>(&arguments_[i])) {
      arrays_.emplace_back(*array, signature(), i, loop_, map_mutex_);
    }
  }
  CheckOverlaps();

  for (size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].usable()) targets_[i].left_out = WhyUnfit(*this, i);
  }
  RequireTarget();
}

void Launch::FindTargets(std::optional<size_t> only_device) {
  targets_.resize(builds_->size());
  for (size_t i = 0; i < targets_.size(); ++i) {
    Target& target = targets_[i];
    const CompiledProgram::Outcome& build = (*builds_)[i];
    if (only_device && i != *only_device) {
      target.left_out = "not this chunk's";
    } else if (build.failure) {
      target.left_out =
          fmt::format("cannot build the program: {}", FirstError(build.failure->what()));
    } else if (kernel_->signature(i) == nullptr) {
      target.left_out = "its build of the program lacks the kernel";
    } else {
      const DeviceInfo& device = kernel_->program().devices()[i].info();
      target.binary = build.binary.get();
      target.entry = &target.binary->EntryFor(kernel_->name());
      target.groups = {target.entry->max_group_size, device.max_group_extent,
                       device.type == DeviceType::kCpu};
    }
  }
}

// Macros can give a kernel other types on another device, as `real` is where doubles are missing.
void Launch::ChooseSignature() {
  std::exception_ptr first_error;
  for (size_t i = 0; i < targets_.size() && signature_ == nullptr; ++i) {
    if (!targets_[i].usable()) continue;
    try {
      CheckTypes(*kernel_->signature(i), arguments_);
      signature_ = kernel_->signature(i);
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (signature_ == nullptr) std::rethrow_exception(first_error);
  for (size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].usable() && kernel_->signature(i) != signature_) {
      targets_[i].left_out = "its build of the kernel has other parameters or another group size";
    }
  }
}

void Launch::FixGroup(bool keep_grain) {
  if (signature().required_group[0] != 0) UseRequiredGroup(keep_grain);
  if (loop_.has_group()) return;

  const auto needy = std::ranges::find_if(arguments_, NeedsFixedGroup);
  if (needy != arguments_.end()) {
    RejectArgument(signature(), static_cast<size_t>(needy - arguments_.begin()),
                   "is sized by the work-group; fix its size with Loop::WorkGroup");
  }
  if (!kernel_->program().use().groups && signature().local_bytes == 0) return;

  GroupLimits common;
  for (const Target& target : targets_) {
    if (!target.usable()) continue;
    common.size = std::min(common.size, target.groups.size);
    common.extent[0] = std::min(common.extent[0], target.groups.extent[0]);
  }
  loop_.group = CommonGroup(loop_, common, keep_grain ? loop_.grain : 0);
  loop_.grain = loop_.group[loop_.split()];
}

void Launch::UseRequiredGroup(bool keep_grain) {
  Extent required{};
  std::ranges::copy(signature().required_group, required.begin());
  const auto reject = [&](std::string_view problem) {
    throw Error(fmt::format("kernel {0} has reqd_work_group_size({1}), {2}; use "
                            "Loop::WorkGroup({1}), which rounds the loop up to whole groups",
                            signature().name, fmt::join(required, ", "), problem),
                CL_INVALID_WORK_GROUP_SIZE);
  };
  if (loop_.has_group()) {
    if (loop_.group != required) reject("unlike the loop's");
    return;
  }
  for (uint32_t d = 0; d < 3; ++d) {
    if (loop_.size[d] % required[d] == 0) continue;
    reject(fmt::format("which does not divide the loop of {}",
                       fmt::join(std::span(loop_.size).first(loop_.dimensions), " x ")));
  }
  if (keep_grain && loop_.grain % required[loop_.split()] != 0) {
    reject("which a body's chunks know nothing of");
  }
  loop_.group = required;
  loop_.grain = required[loop_.split()];
}

void Launch::CheckOverlaps() const {
  std::vector<Footprint> footprints;
  footprints.reserve(arguments_.size());
  for (const SlicedArray& array : arrays_) {
    footprints.push_back({array.index(), array.Host(array.extent()), array.written()});
  }
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (const ReductionArgument* sum = reduction(i)) {
      footprints.push_back({i, {sum->data, {0, sum->bytes}}, true});
    }
  }
  for (const Footprint& output : footprints) {
    for (const Footprint& other : footprints) {
      if (!output.written || output.index == other.index) continue;
      if (!MayOverlap(output.host, other.host)) continue;
      RejectArgument(signature(), output.index,
                     fmt::format("is an output that overlaps argument {} ({}); use separate "
                                 "arrays, or one parameter passed as InOut",
                                 other.index, signature().parameters[other.index].name));
    }
  }
}

void Launch::RequireTarget() const {
  if (std::ranges::any_of(targets_, &Target::usable)) return;
  std::string message = fmt::format("no device can run kernel {}:", kernel_->name());
  for (size_t i = 0; i < targets_.size(); ++i) {
    message += fmt::format("\n  {}: {}", kernel_->program().devices()[i].info().name,
                           targets_[i].left_out);
  }
  throw Error(message);
}

const SlicedArray* Launch::whole_output(bool or_scattered) const {
  const auto found = std::ranges::find_if(arrays_, [&](const SlicedArray& array) {
    return array.whole() && array.written() && (or_scattered || !array.scattered());
  });
  return found == arrays_.end() ? nullptr : &*found;
}

}  // namespace clutil::detail
