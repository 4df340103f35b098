#include "program/logical_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "devices/digest.hpp"
#include "devices/host_device.hpp"
#include "program/types.hpp"

namespace clutil::detail {
namespace {

// Macros can give a variant other parameters on another device.
std::vector<Signature> SignaturesOf(const KernelVariant& variant) {
  if (!variant.compiled) return {SignatureOf(variant.name, variant.host)};
  std::vector<Signature> signatures;
  for (size_t i = 0; i < variant.compiled->program().devices().size(); ++i) {
    if (const Signature* signature = variant.compiled->signature(i))
      signatures.push_back(*signature);
  }
  return signatures;
}

// Empty also if either was built for no device.
std::string Disagreement(const KernelVariant& a, const KernelVariant& b) {
  std::string difference;
  for (const Signature& ours : SignaturesOf(a)) {
    for (const Signature& theirs : SignaturesOf(b)) {
      difference = FirstDifference(ours, theirs, a.compiled && b.compiled);
      if (difference.empty()) return {};
    }
  }
  return difference;
}

}  // namespace

bool KernelVariant::Suits(const Device& device) const {
  const DeviceType type = device.info().type;
  return compiled ? !HostDevice::Is(device) && only.value_or(type) == type
                  : type == DeviceType::kCpu;
}

LogicalKernel::LogicalKernel(const std::shared_ptr<const CompiledKernel>& kernel)
    : name_(kernel->name()), key_(kernel->key()), variants_{{name_, kernel}} {}

LogicalKernel::LogicalKernel(std::string name, std::vector<KernelVariant> variants,
                             double tolerance)
    : name_(std::move(name)),
      variants_(std::move(variants)),
      tolerance_(tolerance),
      combined_(true) {
  std::string all;
  for (const KernelVariant& variant : variants_) {
    for (const KernelVariant* earlier = variants_.data(); earlier != &variant; ++earlier) {
      const std::string difference = Disagreement(variant, *earlier);
      if (difference.empty()) continue;
      throw Error(fmt::format("kernel {}: variant \"{}\" has another signature than \"{}\": {}",
                              name_, variant.name, earlier->name, difference),
                  CL_INVALID_KERNEL_ARGS);
    }
    all += fmt::format(
        "{} {} {} {} {}\n", variant.name, variant.compiled ? variant.compiled->key() : "",
        variant.only ? static_cast<int>(*variant.only) : -1,
        fmt::join(variant.group.value_or(Extent{}), "x"), fmt::join(variant.tile, "x"));
  }
  key_ = fmt::format("kernel {} {}", name_, Digest(all));
}

bool LogicalKernel::FootprintDependsOn(size_t parameter) const {
  return std::ranges::any_of(siblings(), [&](const KernelVariant& variant) {
    return variant.compiled && variant.compiled->FootprintDependsOn(parameter);
  });
}

bool LogicalKernel::has_host_variant() const {
  return std::ranges::any_of(variants_,
                             [](const KernelVariant& variant) { return !variant.compiled; });
}

std::shared_ptr<const LogicalKernel> LogicalKernel::Only(std::string_view variant) const {
  std::vector<std::string_view> names;
  for (const KernelVariant& candidate : variants_) {
    names.push_back(candidate.name);
    if (candidate.name != variant) continue;
    auto only = std::make_shared<LogicalKernel>(name_, std::vector{candidate}, tolerance_);
    only->siblings_.assign(siblings().begin(), siblings().end());
    return only;
  }
  throw Error(fmt::format("kernel {} has no variant \"{}\"; its variants are: {}", name_, variant,
                          fmt::join(names, ", ")));
}

Signature SignatureOf(const std::string& kernel, const HostFunction& host) {
  Signature signature{kernel};
  for (const HostParameter& parameter : host.parameters) {
    signature.parameters.push_back({
        .name = fmt::format("p{}", signature.parameters.size()),
        .kind = parameter.is_pointer ? Parameter::Kind::kGlobal : Parameter::Kind::kValue,
        .type_name = NameOf(parameter.type),
        .qualifiers = parameter.read_only ? "const" : "",
        .read_only = parameter.read_only,
        .type = parameter.type,
    });
  }
  return signature;
}

std::string FirstDifference(const Signature& a, const Signature& b, bool both_opencl) {
  if (a.parameters.size() != b.parameters.size()) {
    return fmt::format("it has {} parameters, not {}", a.parameters.size(), b.parameters.size());
  }
  for (size_t i = 0; i < a.parameters.size(); ++i) {
    const Parameter& ours = a.parameters[i];
    const Parameter& theirs = b.parameters[i];
    const bool same_kind = both_opencl
                               ? ours.kind == theirs.kind && ours.read_only == theirs.read_only
                               : ours.is_pointer() == theirs.is_pointer();
    if (same_kind && (SuitsValue(ours.type, theirs.type) || ours.type.size == 0)) continue;
    return fmt::format("its parameter {} is ({}), not ({})", i, ours.Declaration(),
                       theirs.Declaration());
  }
  return {};
}

}  // namespace clutil::detail
