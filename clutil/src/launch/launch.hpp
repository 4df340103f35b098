#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/src/launch/form.hpp"
#include "clutil/src/launch/sliced_array.hpp"

namespace clutil::detail {

/// The arguments are sound, but suit none of the devices.
class NoDeviceCanRun : public Error {
 public:
  using Error::Error;
};

/// A kernel, its arguments and a loop, checked against each other and against each device.
/// Whatever can be refused is refused by the constructor, before anything runs.
class Launch {
 public:
  /// For a chunk of a body, `only_device` is where it runs, and the loop's grain is already fixed.
  Launch(std::shared_ptr<const LogicalKernel> kernel, const Geometry& loop,
         std::vector<Argument> arguments, const RuntimeState& runtime,
         std::optional<size_t> only_device = std::nullopt);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Tells an emulated device what the kernel's next launch, of these indices, stands for.
  using Announcer = std::function<void(cl_kernel, Range)>;
  void AnnounceWith(Announcer announcer) { announcer_ = std::move(announcer); }
  const Announcer& announcer() const { return announcer_; }

  const LogicalKernel& kernel() const { return *kernel_; }
  /// The parameters that all usable variants have.
  const Signature& signature() const { return *signature_; }
  /// Its grain suits every variant.
  const Geometry& loop() const { return loop_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::vector<SlicedArray>& arrays() const { return arrays_; }

  /// The runtime's devices, and the host if it has a place of its own and a variant to run.
  size_t devices() const { return pools_.size(); }
  const Device& device(size_t position) const { return pools_[position]->device(); }
  /// What the library may allocate on a device.
  uint64_t capacity(size_t device) const { return capacities_[device]; }
  const std::list<Form>& forms() const { return forms_; }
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
  /// An output that any index may write anywhere, which confines the loop to one device; or null.
  /// A `Scattered` one counts only if asked for.
  const SlicedArray* whole_output(bool or_scattered = false) const;

 private:
  void LayOut(const Demand& demand);
  void ChooseSignature();
  void ChooseGrain();
  void CheckOverlaps() const;
  void RequireTarget() const;

  std::shared_ptr<const LogicalKernel> kernel_;
  Geometry loop_;
  std::vector<Argument> arguments_;
  std::span<const std::unique_ptr<WorkerPool>> pools_;
  std::span<const uint64_t> capacities_;
  std::list<Form> forms_;
  const Signature* signature_ = nullptr;
  std::mutex map_mutex_;
  std::vector<SlicedArray> arrays_;
  Announcer announcer_;
};

}  // namespace clutil::detail
