#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/argument.hpp"
#include "launch/device_table.hpp"
#include "launch/groups.hpp"
#include "program/logical_kernel.hpp"

namespace clutil::detail {

class VariantLayout;

/// How one device runs one variant, or why it cannot.
struct Target {
  const VariantLayout* layout = nullptr;
  bool meant = false;  ///< The variant is for this kind of device.
  std::string left_out;
  Binary* binary = nullptr;  ///< With `entry`, null for C++.
  const Binary::Entry* entry = nullptr;
  GroupLimits groups;
  bool copied = false;  ///< As in `LaunchConfig`.

  bool usable() const { return left_out.empty(); }
  bool on_host() const { return entry == nullptr; }
};

/// What a launch asks of each variant.
struct LayoutRequest {
  const std::string& kernel;
  const Geometry& loop;
  std::span<const Argument> arguments;
  std::span<const DeviceLimits> devices;
  /// For a chunk of a body, where it runs. The loop's grain is then already fixed.
  std::optional<size_t> only_device;
};

bool IsPerGroup(const Argument& argument);

/// The work-items with which an OpenCL variant covers a loop. Throws `Error` if it cannot.
Geometry GridOf(const KernelVariant& variant, const Geometry& loop);

/// One variant, laid over one loop.
class VariantLayout {
 public:
  /// Throws `Error` if the arguments do not suit it.
  VariantLayout(const KernelVariant& variant, const LayoutRequest& request);
  VariantLayout(const VariantLayout&) = delete;
  VariantLayout& operator=(const VariantLayout&) = delete;

  /// Chooses its work-items and groups. Throws `Error` if it cannot cover the loop.
  void LayOut(const LayoutRequest& request);
  void LeaveOut(const std::string& reason);

  const KernelVariant& variant() const { return variant_; }
  bool usable() const;
  /// Only if it is usable.
  const Signature& signature() const { return *signature_; }
  /// Its work-items, which are fewer than the loop's if each does a tile.
  const Geometry& grid() const { return grid_; }
  const LoopEncoding& encoding() const { return encoding_; }
  /// Its chunks must begin at multiples of this many of the loop's indices.
  uint64_t grain() const { return grid_.grain * tile(); }
  /// The loop's indices that one of the grid's stands for.
  uint64_t tile() const { return variant_.tile[grid_.split()]; }
  Target& target(size_t device) { return targets_[device]; }
  const Target& target(size_t device) const { return targets_[device]; }

  /// The launches that cover some indices of the loop.
  Launches Cover(Range indices, const GroupLimits& limits) const;
  /// The multiple of the loop's `grain` at which a range launches best.
  uint64_t BestGrain(uint64_t grain, const GroupLimits& limits) const;

 private:
  void DescribeHost(const LayoutRequest& request);
  void ChooseSignature(std::span<const Argument> arguments);
  void FindBuilds(const LayoutRequest& request);
  void FixGroup(const LayoutRequest& request);
  void UseRequiredGroup();

  const KernelVariant& variant_;
  std::vector<Target> targets_;
  Signature host_signature_;
  const Signature* signature_ = nullptr;
  Geometry grid_;
  LoopEncoding encoding_{{}, {}};
  std::shared_ptr<const CompiledProgram::Outcomes> builds_;
};

}  // namespace clutil::detail
