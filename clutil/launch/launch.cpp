#include "launch/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "launch/fit.hpp"
#include "launch/footprints.hpp"
#include "launch/split_dimension.hpp"
#include "launch/type_check.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

struct HostUse {
  size_t index;
  HostBytes host;
  bool written;
};

// Of the first variant that has any.
std::optional<Parameter> ParameterOf(const LogicalKernel& kernel, size_t index) {
  for (const KernelVariant& variant : kernel.variants()) {
    const Signature host = SignatureOf(kernel.name(), variant.host);
    const size_t devices = variant.compiled ? variant.compiled->program().devices().size() : 0;
    for (size_t device = 0; device <= devices; ++device) {
      const Signature* const own = device < devices ? variant.compiled->signature(device) : &host;
      if (own != nullptr && index < own->parameters.size()) return own->parameters[index];
    }
  }
  return std::nullopt;
}

std::vector<Argument> WithArraysForPointers(std::vector<Argument> arguments,
                                            const LogicalKernel& kernel) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* value = std::get_if<ValueArgument>(&arguments[i]);
    if (value != nullptr && value->as_array &&
        ParameterOf(kernel, i).value_or(Parameter()).is_array())
      arguments[i] = ArrayArgument(*value->as_array);
  }
  return arguments;
}

}  // namespace

Launch::Launch(std::shared_ptr<const LogicalKernel> kernel, const Geometry& loop,
               std::vector<Argument> arguments, const DeviceTable& table, const LaunchScope& scope)
    : kernel_(std::move(kernel)),
      given_loop_(loop),
      loop_(loop),
      arguments_(WithArraysForPointers(std::move(arguments), *kernel_)),
      devices_(table.limits.data(),
               kernel_->has_host_variant() ? table.limits.size() : table.devices.size()) {
  LayOut({kernel_->name(), loop, arguments_, devices_, scope.only_device});
  RequireTarget();
  ChooseSignature();
  ChooseGrain();
  CheckPromises(Request());
  plan_ = FindPlan(scope);
  arrays_.reserve(plan_->arrays.size());
  for (const ArrayPlan& array : plan_->arrays) arrays_.emplace_back(array, Request(), locks_);
  loop_.grain = RoundUp(
      plan_->one_launch || loop_.uncut ? loop_.indices().size() : plan_->least_chunk, loop_.grain);

  for (VariantLayout& layout : layouts_) {
    for (size_t i = 0; i < devices(); ++i) {
      Target& target = layout.target(i);
      if (target.usable() && !target.on_host()) target.left_out = WhyUnfit(*this, target, i);
    }
  }
  RequireTarget();
  CheckAccesses(scope);
  CheckOverlaps();
  if (!plan_->found.program_state.empty()) KeepToFirstDevice();
}

void Launch::LayOut(const LayoutRequest& request) {
  for (const KernelVariant& variant : kernel_->variants()) {
    VariantLayout& layout = layouts_.emplace_back(variant, request);
    try {
      if (layout.usable()) layout.LayOut(request);
    } catch (const Error& error) {
      if (!kernel_->combined()) throw;
      layout.LeaveOut(error.what());
    }
  }
}

// That of OpenCL C if there is one, as it has the parameters' names.
void Launch::ChooseSignature() {
  for (const bool opencl : {true, false}) {
    for (VariantLayout& layout : layouts_) {
      if (!layout.usable() || (layout.variant().compiled != nullptr) != opencl) continue;
      if (signature_ == nullptr) {
        signature_ = &layout.signature();
      } else if (const std::string how = FirstDifference(layout.signature(), signature(), opencl);
                 !how.empty()) {
        layout.LeaveOut(how);
      }
    }
  }
}

void Launch::ChooseGrain() {
  const bool grouped = loop_.has_group();
  if (layouts_.size() == 1 && layouts_.front().grid().has_group()) loop_.grain = 1;
  for (VariantLayout& layout : layouts_) {
    if (!layout.usable()) continue;
    loop_.grain = std::lcm(loop_.grain, layout.grain());
    if (grouped || layout.tile() != 1 || !layout.grid().has_group()) continue;
    // An argument that is `PerGroup` counts the groups of the first variant that has any.
    if (!loop_.has_group()) loop_.group = layout.grid().group;
    const bool counted = std::ranges::any_of(arguments_, IsPerGroup);
    if (counted && loop_.group != layout.grid().group)
      layout.LeaveOut("its groups are not those of PerGroup");
  }
}

PlanRequest Launch::Request() const {
  const auto runs_opencl = [](const VariantLayout& layout) {
    return layout.usable() && layout.variant().compiled;
  };
  return {signature(), loop_, arguments_, std::ranges::any_of(layouts_, runs_opencl),
          kernel_->has_host_variant()};
}

std::shared_ptr<const DataPlan> Launch::FindPlan(const LaunchScope& scope) const {
  if (loop_.empty()) return std::make_shared<DataPlan>();
  if (scope.footprint != nullptr) {
    Geometry finest = loop_;
    finest.grain = scope.finest_grain;
    return std::make_shared<DataPlan>(PlanData(
        {signature(), finest, arguments_, true, kernel_->has_host_variant(), scope.strided},
        *scope.footprint));
  }
  std::string key = FootprintKey(*kernel_, layouts_, loop_, arguments_);
  key += scope.strided ? 's' : ' ';
  if (std::shared_ptr<const DataPlan> known = kernel_->plans().Find(key)) return known;
  PlanRequest request = Request();
  request.strided = scope.strided;
  const auto plan = std::make_shared<DataPlan>(
      PlanData(request, FootprintOf(*kernel_, layouts_, loop_, arguments_, loop_.indices())));
  if (!scope.only_device && !loop_.other_split) {
    plan->better_split = BetterSplit(request, *plan, [&](const Geometry& other) {
      return FootprintOf(*kernel_, layouts_, other, arguments_, other.indices());
    });
  }
  kernel_->plans().Put(std::move(key), plan);
  return plan;
}

// A body may keep a kernel away from the indices that it does not suit.
void Launch::CheckAccesses(const LaunchScope& scope) const try {
  CheckCertainAccesses(Request(), plan_->found);
} catch (const Error&) {
  if (!scope.only_device) throw;
  CheckCertainAccesses(Request(), FootprintOf(*kernel_, layouts_, loop_, arguments_, scope.chunk));
}

// Each device has its own program-scope variables, and later loops must find the same.
void Launch::KeepToFirstDevice() {
  size_t first = 0;
  while (FirstTarget(first) == nullptr) ++first;
  for (VariantLayout& layout : layouts_) {
    for (size_t i = first + 1; i < devices(); ++i) {
      if (layout.target(i).usable()) layout.target(i).left_out = plan_->why_one_device;
    }
  }
}

void Launch::CheckOverlaps() const {
  std::vector<HostUse> uses;
  uses.reserve(arguments_.size());
  for (const SlicedArray& array : arrays_) {
    uses.push_back({array.index(), array.Host(array.extent()), array.written()});
  }
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (const ReductionArgument* sum = reduction(i)) {
      uses.push_back({i, {sum->data, {0, sum->bytes}}, true});
    }
  }
  for (const HostUse& output : uses) {
    for (const HostUse& other : uses) {
      if (!output.written || output.index == other.index) continue;
      if (!MayOverlap(output.host, other.host)) continue;
      RejectArgument(signature(), output.index,
                     fmt::format("is an output that overlaps argument {} ({}); give both the "
                                 "same array, or parts that do not overlap",
                                 other.index, signature().parameters[other.index].name));
    }
  }
}

void Launch::RequireTarget() const {
  if (std::ranges::any_of(layouts_, &VariantLayout::usable)) return;
  std::string message = fmt::format("no device can run kernel {}:", kernel_->name());
  if (devices() == 0) message += " it has no C++ variant, and the Runtime has no OpenCL device";
  for (size_t i = 0; i < devices(); ++i) {
    message += fmt::format("\n  {}: {}", device(i).info().name, WhyLeftOut(i));
  }
  throw NoDeviceCanRun(message);
}

const Target* Launch::FirstTarget(size_t device) const {
  for (const VariantLayout& layout : layouts_) {
    if (layout.target(device).usable()) return &layout.target(device);
  }
  return nullptr;
}

std::string Launch::WhyLeftOut(size_t device) const {
  if (FirstTarget(device) != nullptr) return {};
  if (!kernel_->combined()) {
    const Target& target = layouts_.front().target(device);
    return target.meant ? target.left_out : "not this chunk's";
  }
  std::vector<std::string> reasons;
  for (const VariantLayout& layout : layouts_) {
    if (!layout.target(device).meant) continue;
    reasons.push_back(
        fmt::format("variant \"{}\": {}", layout.variant().name, layout.target(device).left_out));
  }
  return reasons.empty() ? "no variant is for it" : fmt::format("{}", fmt::join(reasons, "; "));
}

std::vector<std::string> Launch::SkippedVariants() const {
  std::vector<std::string> notes;
  for (const VariantLayout& layout : layouts_) {
    for (size_t i = 0; i < devices(); ++i) {
      const Target& target = layout.target(i);
      if (target.usable() || !target.meant || FirstTarget(i) == nullptr) continue;
      notes.push_back(fmt::format("{} skips variant \"{}\": {}", device(i).info().name,
                                  layout.variant().name, target.left_out));
    }
  }
  return notes;
}

bool Launch::has_whole_output() const {
  return std::ranges::any_of(
      arrays_, [](const SlicedArray& array) { return array.whole() && array.written(); });
}

}  // namespace clutil::detail
