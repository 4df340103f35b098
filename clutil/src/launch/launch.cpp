#include "clutil/src/launch/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "clutil/src/launch/fit.hpp"
#include "clutil/src/launch/type_check.hpp"

namespace clutil::detail {
namespace {

struct Footprint {
  size_t index;
  HostBytes host;
  bool written;
};

}  // namespace

Launch::Launch(std::shared_ptr<const LogicalKernel> kernel, const Geometry& loop,
               std::vector<Argument> arguments, const RuntimeState& runtime,
               std::optional<size_t> only_device)
    : kernel_(std::move(kernel)),
      loop_(loop),
      arguments_(std::move(arguments)),
      pools_(runtime.pools.data(),
             kernel_->has_host_variant() ? runtime.pools.size() : runtime.devices.size()),
      capacities_(runtime.capacities) {
  LayOut({kernel_->name(), loop, arguments_, pools_, only_device});
  RequireTarget();
  ChooseSignature();
  ChooseGrain();

  arrays_.reserve(arguments_.size());
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (const auto* array = std::get_if<ArrayArgument>(&arguments_[i])) {
      arrays_.emplace_back(*array, signature(), i, loop_, map_mutex_);
    }
  }
  CheckOverlaps();

  for (Form& form : forms_) {
    for (size_t i = 0; i < devices(); ++i) {
      Target& target = form.target(i);
      if (target.usable() && !target.on_host()) target.left_out = WhyUnfit(*this, target, i);
    }
  }
  RequireTarget();
}

void Launch::LayOut(const Demand& demand) {
  for (const KernelVariant& variant : kernel_->variants()) {
    Form& form = forms_.emplace_back(variant, demand);
    try {
      if (form.usable()) form.LayOut(demand);
    } catch (const Error& error) {
      if (!kernel_->combined()) throw;
      form.LeaveOut(error.what());
    }
  }
}

// That of OpenCL C if there is one, as it has the parameters' names.
void Launch::ChooseSignature() {
  for (const bool opencl : {true, false}) {
    for (Form& form : forms_) {
      if (!form.usable() || (form.variant().compiled != nullptr) != opencl) continue;
      if (signature_ == nullptr) {
        signature_ = &form.signature();
      } else if (const std::string how = FirstDifference(form.signature(), signature(), opencl);
                 !how.empty()) {
        form.LeaveOut(how);
      }
    }
  }
}

void Launch::ChooseGrain() {
  const bool grouped = loop_.has_group();
  if (forms_.size() == 1 && forms_.front().grid().has_group()) loop_.grain = 1;
  for (Form& form : forms_) {
    if (!form.usable()) continue;
    loop_.grain = std::lcm(loop_.grain, form.grain());
    if (grouped || form.tile() != 1 || !form.grid().has_group()) continue;
    // An argument that is `PerGroup` counts the groups of the first variant that has any.
    if (!loop_.has_group()) loop_.group = form.grid().group;
    const bool counted = std::ranges::any_of(arguments_, IsPerGroup);
    if (counted && loop_.group != form.grid().group)
      form.LeaveOut("its groups are not those of PerGroup");
  }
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
  if (std::ranges::any_of(forms_, &Form::usable)) return;
  std::string message = fmt::format("no device can run kernel {}:", kernel_->name());
  if (devices() == 0) message += " it has no C++ variant, and the Runtime has no OpenCL device";
  for (size_t i = 0; i < devices(); ++i) {
    message += fmt::format("\n  {}: {}", device(i).info().name, WhyLeftOut(i));
  }
  throw NoDeviceCanRun(message);
}

const Target* Launch::FirstTarget(size_t device) const {
  for (const Form& form : forms_) {
    if (form.target(device).usable()) return &form.target(device);
  }
  return nullptr;
}

std::string Launch::WhyLeftOut(size_t device) const {
  if (FirstTarget(device) != nullptr) return {};
  if (!kernel_->combined()) {
    const Target& target = forms_.front().target(device);
    return target.meant ? target.left_out : "not this chunk's";
  }
  std::vector<std::string> reasons;
  for (const Form& form : forms_) {
    if (!form.target(device).meant) continue;
    reasons.push_back(
        fmt::format("variant \"{}\": {}", form.variant().name, form.target(device).left_out));
  }
  return reasons.empty() ? "no variant is for it" : fmt::format("{}", fmt::join(reasons, "; "));
}

std::vector<std::string> Launch::SkippedVariants() const {
  std::vector<std::string> notes;
  for (const Form& form : forms_) {
    for (size_t i = 0; i < devices(); ++i) {
      const Target& target = form.target(i);
      if (target.usable() || !target.meant || FirstTarget(i) == nullptr) continue;
      notes.push_back(fmt::format("{} skips variant \"{}\": {}", device(i).info().name,
                                  form.variant().name, target.left_out));
    }
  }
  return notes;
}

const SlicedArray* Launch::whole_output(bool or_scattered) const {
  const auto found = std::ranges::find_if(arrays_, [&](const SlicedArray& array) {
    return array.whole() && array.written() && (or_scattered || !array.scattered());
  });
  return found == arrays_.end() ? nullptr : &*found;
}

}  // namespace clutil::detail
