#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "launch/sliced_array.hpp"
#include "launch/variant_layout.hpp"

namespace clutil::detail {

/// The arguments are sound, but suit none of the devices.
class NoDeviceCanRun : public Error {
 public:
  using Error::Error;
};

/// What a launch is told when it is part of something larger.
struct LaunchScope {
  /// For a chunk of a body: where it runs, and its indices. The loop's grain is then already fixed.
  std::optional<size_t> only_device{};
  Range chunk{};
  /// On a cluster: the footprint of all ranks together, and a grain that divides each of theirs.
  const KernelFootprint* footprint = nullptr;
  uint64_t finest_grain = 0;
  /// Whether a chunk's part of an array may be many short runs. Not where each would be a message.
  bool strided = true;
};

/// A kernel, its arguments and a loop, checked against each other and against each device.
/// Whatever can be refused is refused by the constructor, before anything runs.
class Launch {
 public:
  Launch(std::shared_ptr<const LogicalKernel> kernel, const Geometry& loop,
         std::vector<Argument> arguments, const DeviceTable& table, const LaunchScope& scope = {});
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Tells a device that `takes_declared_work` what the kernel's next launch, of these indices,
  /// stands for.
  using Announcer = std::function<void(cl_kernel, Range)>;
  void AnnounceWith(Announcer announcer) { announcer_ = std::move(announcer); }
  const Announcer& announcer() const { return announcer_; }

  const LogicalKernel& kernel() const { return *kernel_; }
  /// The parameters that all usable variants have.
  const Signature& signature() const { return *signature_; }
  /// Its grain suits every variant.
  const Geometry& loop() const { return loop_; }
  /// With this loop and the kernel, the same arguments give the same launch again.
  const Geometry& given_loop() const { return given_loop_; }
  const std::shared_ptr<const LogicalKernel>& shared_kernel() const { return kernel_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::vector<SlicedArray>& arrays() const { return arrays_; }
  const DataPlan& plan() const { return *plan_; }
  /// Whether running an index twice would show, whatever becomes of the arrays.
  bool has_effects() const {
    return !plan_->found.effect.empty() || !plan_->found.program_state.empty();
  }

  /// The runtime's devices, and the host if it has a place of its own and a variant to run.
  size_t devices() const { return devices_.size(); }
  const Device& device(size_t position) const { return devices_[position].device; }
  const DeviceLimits& limits(size_t device) const { return devices_[device]; }
  const std::list<VariantLayout>& layouts() const { return layouts_; }
  /// The first variant that a device can run, or null.
  const Target* FirstTarget(size_t device) const;
  /// Why it can run none; otherwise empty.
  std::string WhyLeftOut(size_t device) const;
  /// Why variants cannot run on devices that they are for, and that can run others.
  std::vector<std::string> SkippedVariants() const;

  /// The argument at `index` if it is a reduction, or null.
  const ReductionArgument* reduction(size_t index) const {
    return std::get_if<ReductionArgument>(&arguments_[index]);
  }
  /// Whether an output stays on its device until the loop ends.
  bool has_whole_output() const;
  bool one_device() const { return !plan_->why_one_device.empty(); }

 private:
  void LayOut(const LayoutRequest& request);
  void ChooseSignature();
  void ChooseGrain();
  PlanRequest Request() const;
  std::shared_ptr<const DataPlan> FindPlan(const LaunchScope& scope) const;
  void CheckAccesses(const LaunchScope& scope) const;
  void KeepToFirstDevice();
  void CheckOverlaps() const;
  void RequireTarget() const;

  std::shared_ptr<const LogicalKernel> kernel_;
  Geometry given_loop_;
  Geometry loop_;
  std::vector<Argument> arguments_;
  std::span<const DeviceLimits> devices_;
  std::list<VariantLayout> layouts_;
  const Signature* signature_ = nullptr;
  std::shared_ptr<const DataPlan> plan_;
  SlicedArray::Locks locks_;
  std::vector<SlicedArray> arrays_;
  Announcer announcer_;
};

}  // namespace clutil::detail
