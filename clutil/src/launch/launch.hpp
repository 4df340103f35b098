#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/src/launch/geometry.hpp"
#include "clutil/src/launch/groups.hpp"
#include "clutil/src/launch/sliced_array.hpp"
#include "clutil/src/program/compiled_program.hpp"

namespace clutil::detail {

/// A kernel, its arguments and a loop, checked against each other and against each device.
/// Whatever can be refused is refused by the constructor, before anything runs.
class Launch {
 public:
  /// How one device runs the kernel, or why it cannot.
  struct Target {
    std::string left_out;
    Binary* binary = nullptr;
    const Binary::Entry* entry = nullptr;
    GroupLimits groups;

    bool usable() const { return left_out.empty(); }
  };

  /// For a chunk of a body, `only_device` is where it runs, and the loop's grain is already fixed.
  Launch(std::shared_ptr<const CompiledKernel> kernel, const Geometry& loop,
         std::vector<Argument> arguments, std::span<const uint64_t> capacities,
         std::optional<size_t> only_device = std::nullopt);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  const CompiledKernel& kernel() const { return *kernel_; }
  const Signature& signature() const { return *signature_; }
  const Geometry& loop() const { return loop_; }
  const LoopEncoding& encoding() const { return encoding_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::vector<SlicedArray>& arrays() const { return arrays_; }
  const Target& target(size_t device) const { return targets_[device]; }

  /// The argument at `index` if it is a reduction, or null.
  const ReductionArgument* reduction(size_t index) const {
    return std::get_if<ReductionArgument>(&arguments_[index]);
  }
  /// An output that any index may write anywhere, which confines the loop to one device; or null.
  /// A `Scattered` one counts only if asked for.
  const SlicedArray* whole_output(bool or_scattered = false) const;
  /// What the library may allocate on a device.
  uint64_t capacity(size_t device) const { return capacities_[device]; }

 private:
  void FindTargets(std::optional<size_t> only_device);
  void ChooseSignature();
  void FixGroup(bool keep_grain);
  void UseRequiredGroup(bool keep_grain);
  void CheckOverlaps() const;
  void RequireTarget() const;

  std::shared_ptr<const CompiledKernel> kernel_;
  Geometry loop_;
  LoopEncoding encoding_;
  std::vector<Argument> arguments_;
  std::span<const uint64_t> capacities_;
  std::shared_ptr<const CompiledProgram::Outcomes> builds_;
  std::vector<Target> targets_;
  const Signature* signature_ = nullptr;
  std::mutex map_mutex_;
  std::vector<SlicedArray> arrays_;
};

}  // namespace clutil::detail
