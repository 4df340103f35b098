#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/host_function.hpp"
#include "program/compiled_program.hpp"
#include "program/plan_cache.hpp"

namespace clutil::detail {

/// One implementation of a kernel: OpenCL C, or C++.
struct KernelVariant {
  std::string name;
  std::shared_ptr<const CompiledKernel> compiled{};  ///< Null for C++.
  HostFunction host{};
  std::optional<DeviceType> only{};
  std::optional<Extent> group{};
  Extent tile{1, 1, 1};

  bool Suits(const Device& device) const;
};

/// What a `Kernel` stands for: one or more variants that take the same arguments.
class LogicalKernel {
 public:
  /// A kernel as its program has it.
  explicit LogicalKernel(const std::shared_ptr<const CompiledKernel>& kernel);
  /// Throws `Error` if the variants' parameters differ.
  LogicalKernel(std::string name, std::vector<KernelVariant> variants, double tolerance);

  /// With only that variant. Throws `Error`, listing the variants, if none has that name.
  std::shared_ptr<const LogicalKernel> Only(std::string_view variant) const;

  const std::string& name() const { return name_; }
  /// Names these variants in any process, as far as they are OpenCL C.
  const std::string& key() const { return key_; }
  std::span<const KernelVariant> variants() const { return variants_; }
  /// Whether the user has named its variants.
  bool combined() const { return combined_; }
  bool has_host_variant() const;
  /// Whether the value of a parameter can change the footprint of any sibling.
  bool FootprintDependsOn(size_t parameter) const;
  double tolerance() const { return tolerance_; }
  /// The variants that it was combined with, its own included. C++ has the footprint of these.
  std::span<const KernelVariant> siblings() const {
    return siblings_.empty() ? variants_ : siblings_;
  }
  /// Those of its recent launches.
  PlanCache& plans() const { return plans_; }

 private:
  std::string name_;
  std::string key_;
  std::vector<KernelVariant> variants_;
  std::vector<KernelVariant> siblings_;
  mutable PlanCache plans_;
  double tolerance_ = 0;
  bool combined_ = false;
};

/// A C++ variant's parameters, as if they were a kernel's.
Signature SignatureOf(const std::string& kernel, const HostFunction& host);

/// The first parameter in which two variants differ, in words; empty if none does. C++ knows
/// nothing of address spaces, so those count only if `both_opencl`.
std::string FirstDifference(const Signature& a, const Signature& b, bool both_opencl);

}  // namespace clutil::detail
